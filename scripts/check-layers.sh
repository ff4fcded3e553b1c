#!/usr/bin/env bash
# A folder of src/ includes only from folders below it in this list; the guest only from the last three.
set -euo pipefail
cd "$(dirname "$0")/.."

layers=(cli lib server view mcp ops clients flow report analysis sandbox backend workspace net policy wire http base)

status=0
refuse() {
    grep -rnE "^#include \"($2)/" "$1" && status=1
    return 0
}

above=
for layer in "${layers[@]}"; do
    [[ -n $above && -d src/$layer ]] && refuse "src/$layer" "$above"
    [[ $layer == wire ]] && refuse guest "$above"
    above+=${above:+|}$layer
done
((status == 0)) || echo "These includes point up the layout (docs/architecture.md)." >&2
exit "$status"
