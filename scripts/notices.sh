#!/usr/bin/env bash
# Prints the licences of what is linked into the programs for a SYSTEM, linux or windows, as the
# sources and packages that they were built from give them.
set -euo pipefail
cd "$(dirname "$0")/../build/libraries"

# notice TITLE FILE…
notice() {
    printf '\n\n======== %s ========\n\n' "$1"
    cat "${@:2}"
}

from_debian() {
    notice "$1 ($(dpkg-query -W -f '${source:Package} ${source:Version}' "$2"))" \
        "/usr/share/doc/${2%:*}/copyright" "${@:3}"
}

echo "sbx's programs hold code of these projects."
shopt -s nocaseglob extglob
for library in */; do
    case ${library%/} in
    cmocka | uiautomation) ;; # for the tests; declarations alone
    sqlite3) notice SQLite <(sed '/^\*\*\*/q' sqlite3/sqlite3.h | sed -n 's/^\*\*\( \|$\)//p') ;;
    *) notice "${library%/}" "$library"@(licen[cs]e|copying)* ;;
    esac
done
from_debian "MinGW-w64's run time, in the Windows programs" mingw-w64-common
if [[ $1 == linux ]]; then
    from_debian "The GNU C Library, linked statically into some Linux programs" libc6-dev:amd64 \
        /usr/share/common-licenses/LGPL-2.1
fi
