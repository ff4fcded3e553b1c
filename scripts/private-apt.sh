# shellcheck shell=bash
# Sourced: an apt with sources of its own, on the machine's own mirror. It needs no root.

# begin_private_apt FOLDER sets `suite`, the machine's release, and `mirror`.
begin_private_apt() {
    apt_folder=$1
    mkdir -p "$apt_folder/lists/partial" "$apt_folder/cache"
    # shellcheck source=/dev/null
    suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
    # shellcheck disable=SC2016 # apt expands these
    mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
        awk -v suite="$suite" '$1 == suite && $2 == "main" && $3 ~ /debian|ubuntu/ && !seen++ { print $3 }')
    if [[ -z $mirror ]]; then
        echo "apt has no source for $suite/main; add one and try again." >&2
        exit 1
    fi
}

is_ubuntu() {
    grep -q '^ID.*ubuntu' /etc/os-release
}

# add_private_source deb|deb-src SUITE
add_private_source() {
    local maker=debian components=main line
    is_ubuntu && maker=ubuntu components="main universe"
    line="$1 [arch=amd64 signed-by=/usr/share/keyrings/$maker-archive-keyring.gpg] $mirror $2 $components"
    grep -qsxF "$line" "$apt_folder/sources.list" || echo "$line" >>"$apt_folder/sources.list"
}

private_apt() {
    apt-get -qq -o "Dir::Etc::SourceList=$apt_folder/sources.list" -o Dir::Etc::SourceParts=- \
        -o "Dir::State::Lists=$apt_folder/lists" -o "Dir::Cache=$apt_folder/cache" \
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none "$@"
}
