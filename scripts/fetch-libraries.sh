#!/usr/bin/env bash
# Unpacks the source of each library into FOLDER/NAME, from the machine's own Debian mirror.
# Debian has no MinGW builds of them, so both targets compile them from source. FOLDER/uiautomation
# gets the headers of UI Automation, which MinGW-w64 has whole only from version 12, and
# FOLDER/libllhttp version 9 of llhttp, the first that refuses a bare CR. Needs no root.
set -euo pipefail

mkdir -p "$1"
folder=$(realpath "$1")
missing=()
for name in jansson libyaml zlib libspng cmocka sqlite3 libllhttp; do
    [[ -d $folder/$name ]] || missing+=("$name")
done
has_ui_automation() {
    [[ -d $folder/uiautomation ]] && return
    x86_64-w64-mingw32-gcc -fsyntax-only -x c - 2>/dev/null <<<'#include <uiautomation.h>
        IUIAutomationInvokePattern *a; IUIAutomationLegacyIAccessiblePattern *b; IUIAutomation2 *c;' &&
        mkdir "$folder/uiautomation" # empty: the compiler's own will do
}
has_ui_automation || missing+=(uiautomation)
((${#missing[@]})) || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Without apt, unpack the source of each of these into $folder/NAME: ${missing[*]}" >&2
    echo "(uiautomation is the uiautomation*.h of MinGW-w64 12 or later;" >&2
    echo "libllhttp is a release of llhttp 9 or later, with its generated C;" >&2
    echo "sqlite3 is the amalgamation, sqlite3.c and sqlite3.h.)" >&2
    exit 1
fi
echo "Fetching Debian's source of: ${missing[*]}"

work=$(mktemp -d "$folder/.apt.XXXXXX")
trap 'rm -rf "$work"' EXIT

# shellcheck source=scripts/private-apt.sh
. "$(dirname "$0")/private-apt.sh"
begin_private_apt "$work"
newer_suite=trixie
is_ubuntu && newer_suite=resolute
add_private_source deb-src "$suite"
[[ " ${missing[*]} " != *" libllhttp "* ]] || add_private_source deb-src "$newer_suite"
[[ ${missing[-1]} != uiautomation ]] || add_private_source deb "$newer_suite"

# fetch_built PACKAGE PATTERN… leaves those files of the newer release's package in the one folder
# below the current one, as `apt-get source` does.
fetch_built() {
    private_apt download "$1/$newer_suite"
    mkdir files
    dpkg-deb --fsys-tarfile "$1"_*.deb | tar -x -C files --wildcards --transform 's|.*/||' "${@:2}"
}

# SQLite's own tools join its sources into the one file that is meant to be compiled.
join_sqlite() {
    mv sqlite3-*/ .source
    mkdir .build joined
    (cd .build && ../.source/configure --disable-readline && make sqlite3.c) 2>&1
    mv .build/sqlite3.[ch] joined
}

# llhttp's own source is TypeScript. The C that its makers generate from it is part of Node.js.
fetch_llhttp() {
    private_apt source --tar-only --download-only "nodejs/$newer_suite"
    tar -xf nodejs_*.orig.tar.* --strip-components=2 --wildcards '*/deps/llhttp'
}

# Its makers' release is enough, as it reads no picture but those that it wrote for sbx.
fetch_spng() {
    private_apt source --tar-only --download-only "libspng/$suite"
    tar -xf libspng_*.orig.tar.*
}

private_apt update
for name in "${missing[@]}"; do
    mkdir "$work/$name"
    (
        cd "$work/$name"
        case $name in
        uiautomation) fetch_built mingw-w64-common '*/include/uiautomation*.h' ;;
        sqlite3) private_apt source "$name/$suite" && join_sqlite ;;
        libllhttp) fetch_llhttp ;;
        libspng) fetch_spng ;;
        *) private_apt source "$name/$suite" ;;
        esac
    ) >/dev/null
    mv "$work/$name"/*/ "$folder/$name"
done
