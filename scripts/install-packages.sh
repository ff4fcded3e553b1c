#!/usr/bin/env bash
# Installs the Debian packages of the named groups (build, run, test, cluster, fresh, bench) that are missing.
set -euo pipefail

declare -A groups=(
    [build]="cmake ninja-build gcc libc6-dev dpkg-dev xz-utils libseccomp-dev wixl make tcl
             gcc-mingw-w64-x86-64-win32 gcc-mingw-w64-i686-win32 libcurl4-openssl-dev"
    [run]="wine wine64 wine32:i386 fonts-wine fonts-liberation fonts-dejavu-core
           fonts-wqy-microhei fontconfig bubblewrap xvfb slirp4netns unzip skopeo umoci"
    [test]="clang clang-format clang-tidy libclang-rt-dev shellcheck python3-pytest python3-pil
            python3-yaml flake8 black mypy git curl openssl ca-certificates iproute2 xauth
            python3-pytest-xdist strace nsis time python3-pip pkgconf
            python3-jsonschema systemd chromium zsh fish groff-base procps tzdata"
    [cluster]="iptables socat procps"
    [fresh]="debootstrap git"
    [bench]="socat ripgrep"
)

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of the packages in $0 yourself." >&2
    exit 0
fi

installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Package}:${Architecture} \n' |
    grep '^installed ')
missing=()
for group in "$@"; do
    for package in ${groups[$group]}; do
        [[ $installed == *" $package "* ]] || missing+=("$package")
    done
done
# npm may have come with a Node.js from elsewhere, which Debian's package would conflict with.
if [[ " $* " == *" test "* ]] && ! command -v npm >/dev/null; then
    missing+=(npm)
fi
((${#missing[@]})) || exit 0

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "Installing needs root, and there is no sudo. As root, run: $0 ${groups_asked[*]}" >&2
        exit 1
    fi
}
groups_asked=("$@")

echo "Installing with apt-get: ${missing[*]}"
if [[ ${missing[*]} == *:i386* ]] && ! dpkg --print-foreign-architectures | grep -qx i386; then
    echo "Enabling the i386 architecture, for 32-bit Windows programs"
    as_root dpkg --add-architecture i386
fi
# One unreachable third-party source must not stop us; the install below fails if it matters.
as_root apt-get update -qq || true
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}"
