#!/usr/bin/env bash
# Checks format and lint of everything we wrote; with --fix, only reformats.
set -euo pipefail
cd "$(dirname "$0")/.."

folders=(include src guest samples tests bench)
mapfile -t c_files < <(find "${folders[@]}" -name '*.[ch]' | sort)
PATH=$PWD/build/programs/llvm/bin:$PATH # there only if the system has another version
export NODE_PATH=$PWD/build/programs/node/node_modules
prettier() {
    "$NODE_PATH/.bin/prettier" --print-width 100 --log-level warn "$@" tests/mcp/*.js \
        src/view/page/*.{js,css,html}
}

if [[ ${1-} == --fix ]]; then
    clang-format -i "${c_files[@]}"
    black -q -l 100 tests bench packaging
    prettier --write
    exit
fi

echo "lint: clang-format, shellcheck, actionlint, black, flake8, mypy, prettier, eslint, layers"
clang-format --dry-run --Werror "${c_files[@]}"
shellcheck .ci/run scripts/*.sh tests/cluster/*.sh src/backend/wine/*.sh
shellcheck packaging/action/*.sh packaging/debian/{postinst,prerm} tests/fresh/*.sh src/cli/*/*.bash
build/programs/actionlint/bin/actionlint .github/workflows/*.yml
black -q -l 100 --check --diff tests bench packaging
flake8 tests bench packaging
mypy --strict --no-error-summary --cache-dir build/mypy bench packaging/wine-image
prettier --check
"$NODE_PATH/.bin/eslint" --config tests/mcp/eslint.config.js tests/mcp src/view/page
scripts/check-layers.sh

# Each file is read with the flags of the build that compiles it: Linux if it does, else Windows.
sources_of() {
    sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "build/$1/compile_commands.json" |
        xargs -d '\n' realpath -m --relative-to=. | sort -u
}
tidy() {
    xargs -r -P "$(nproc)" -n 8 clang-tidy --quiet "$@" 2>&1 | sed '/ generated\.$/d'
}
ours=$(printf '%s\n' "${c_files[@]}" | grep '\.c$')
not_for_linux=$(comm -23 - <(sources_of linux) <<<"$ours")

echo "lint: clang-tidy"
status=0
comm -23 - <(sources_of windows) <<<"$not_for_linux" | sed 's/$/ is in no build/' | grep . && status=1
comm -12 - <(sources_of linux) <<<"$ours" | tidy -p build/linux || status=1
tidy -p build/windows --extra-arg=--target=x86_64-w64-mingw32 <<<"$not_for_linux" || status=1
exit "$status"
