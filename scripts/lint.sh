#!/usr/bin/env bash
# Checks format and lint of everything we wrote; with --fix, only reformats.
set -euo pipefail
cd "$(dirname "$0")/.."

folders=(include src guest samples tests bench)
mapfile -t c_files < <(find "${folders[@]}" -name '*.[ch]' | sort)
export NODE_PATH=$PWD/build/programs/node/node_modules
prettier() {
    "$NODE_PATH/.bin/prettier" --print-width 100 --log-level warn "$@" tests/mcp/*.js \
        src/view/page/*.{js,css,html}
}

if [[ ${1-} == --fix ]]; then
    clang-format -i "${c_files[@]}"
    black -q -l 100 tests bench
    prettier --write
    exit
fi

echo "lint: clang-format, shellcheck, actionlint, black, flake8, mypy, prettier, eslint, layers"
clang-format --dry-run --Werror "${c_files[@]}"
shellcheck .ci/run scripts/*.sh tests/cluster/*.sh src/backend/wine/*.sh
shellcheck packaging/action/*.sh packaging/debian/{postinst,prerm} tests/fresh/*.sh src/cli/*/*.bash
build/programs/actionlint/bin/actionlint .github/workflows/*.yml
black -q -l 100 --check --diff tests bench
flake8 tests bench
mypy --strict --no-error-summary --cache-dir build/mypy bench
prettier --check
"$NODE_PATH/.bin/eslint" --config tests/mcp/eslint.config.js tests/mcp src/view/page
scripts/check-layers.sh

# Each file is read with the flags of the build that compiles it: Linux if it does, else Windows.
tidy() {
    if grep -qF "\"file\": \"$PWD/$1\"" build/linux/compile_commands.json; then
        clang-tidy --quiet -p build/linux "$1"
    elif grep -qF "\"file\": \"$PWD/$1\"" build/windows/compile_commands.json; then
        clang-tidy --quiet -p build/windows --extra-arg=--target=x86_64-w64-mingw32 "$1"
    else
        echo "$1 is in no build" && false
    fi 2>&1 | grep -v ' generated\.$'
    return "${PIPESTATUS[0]}"
}
export -f tidy

echo "lint: clang-tidy"
# shellcheck disable=SC2016 # for the inner shell
printf '%s\n' "${c_files[@]}" | grep '\.c$' | xargs -P "$(nproc)" -n 1 bash -c 'tidy "$0"'
