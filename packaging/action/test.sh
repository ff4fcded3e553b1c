#!/usr/bin/env bash
# The GitHub Action's test. It fails unless the verdict is a pass.
set -euo pipefail

finish() {
    echo "verdict=$1" >>"$GITHUB_OUTPUT"
    exit "$2"
}

if [[ $INPUT_COMMAND != run && $INPUT_COMMAND != install-test ]]; then
    echo "::error::The input 'command' must be run or install-test"
    finish error 2
fi

SBX_HOME=$(mktemp -d "$RUNNER_TEMP/sbx.XXXXXX")
export SBX_HOME
options=("--junit=$SBX_HOME/junit.xml")
[[ -z $INPUT_TEST ]] || options+=("--test=$INPUT_TEST")
[[ -z $INPUT_ARGS ]] || options+=("--args=$INPUT_ARGS")
while read -r option; do
    [[ -z $option ]] || options+=("$option")
done <<<"${INPUT_OPTIONS//$'\r'/}"

# What the app prints must not be taken for commands to the runner.
token=$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')
echo "::stop-commands::$token"
status=0
sbx "$INPUT_COMMAND" "${options[@]}" -- "$INPUT_PATH" 2>&1 || status=$?
echo "::$token::"

reports=("$SBX_HOME"/runs/*/out/report.md)
[[ -f ${reports[0]} ]] || finish error $((status ? status : 125))
folder=$(dirname "${reports[0]}")
[[ ! -f $SBX_HOME/junit.xml ]] || mv "$SBX_HOME/junit.xml" "$folder"
echo "folder=$folder" >>"$GITHUB_OUTPUT"
# Pictures and files are in the artifact, where a link cannot lead. Code blocks stay as they are.
awk '$0 == fence { fence = ""; print; next }
    !fence && match($0, /^````*/) { fence = substr($0, 1, RLENGTH) }
    !fence { sub(/^!\[/, "In the artifact: [") }
    !fence { while (match($0, /[^\\]\]\([^()]*\)/)) $0 = substr($0, 1, RSTART + 1) substr($0, RSTART + RLENGTH) }
    { print }' "$folder/report.md" >>"$GITHUB_STEP_SUMMARY"
verdicts=([0]=pass [1]=fail [3]=inconclusive)
finish "${verdicts[status]-error}" "$status"
