#!/usr/bin/env bash
# Checks the two rules of the layout (docs/architecture.md).
set -euo pipefail
cd "$(dirname "$0")/.."

layers=(cli lib server view mcp ops clients flow report analysis sandbox backend workspace net policy wire http base)
backends='wine|windows-sandbox|wsb|linux|appcontainer|kubernetes'

status=0
# refuse WHY PATTERN FOLDER…
refuse() {
    if grep -rnE --include='*.[ch]' "$2" "${@:3}"; then
        echo "$1" >&2
        status=1
    fi
}

# A folder of src/ includes only from those below it in the list; the guest only from the last three.
above='\.\.'
for layer in "${layers[@]}"; do
    folders=("src/$layer")
    [[ $layer == wire ]] && folders+=(guest)
    refuse "These includes point up the layout." "^#include \"($above)/" "${folders[@]}"
    above+="|$layer"
done
for folder in src/*/; do
    if [[ " ${layers[*]} " != *" $(basename "$folder") "* ]]; then
        echo "$folder has no place in the layout." >&2
        status=1
    fi
done

# Above the backends, only help and messages name one. "wsb" alone is also a setting, for wsb.exe.
for layer in "${layers[@]}"; do
    [[ $layer == backend ]] && break
    refuse "These name a backend; ask for one of its traits instead." \
        "\"(${backends/wsb|/})\"|\"backend/[a-z0-9]+/|\bsbx_(backend_)?(${backends//-/_})(_|\b)" "src/$layer"
done
exit "$status"
