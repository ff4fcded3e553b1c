#!/usr/bin/env bash
# The main jobs, with the sbx on PATH and the samples that it came with.
set -euo pipefail

samples=$(dirname "$(realpath "$(command -v sbx)")")/../lib/sbx/samples
cd "$(mktemp -d)"
mkdir project

# expect STATUS TEXT COMMAND…
expect() {
    local status=0 said
    echo "+ ${*:3}"
    said=$("${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $said == *"$2"* ]] && return
    printf '%s\nFAILED: expected status %s and "%s"; the status was %s\n' "$said" "$1" "$2" "$status"
    exit 1
}

((EUID != 0))
export SBX_NETWORK=off
expect 0 'The linux backend can run here' sbx doctor
expect 0 PASS sbx run "$samples/hello.exe" --test "$samples/greet.sbx"
expect 0 PASS sbx run "$samples/hello32.exe" --test "$samples/greet.sbx"
expect 1 vcruntime140.dll sbx run "$samples/hello-needs-runtime.exe"
expect 0 PASS sbx install-test "$samples/clean.msi" --test "$samples/installers/greet.sbx" \
    --fail-on-leftovers
expect 0 '"autorun"' sbx detonate "$samples/imitation.exe" --json
expect 0 ' 0 failed' sbx doctor --selftest

cd project
expect 7 '' sbx job -- sh -c 'echo made >new; exit 7'
[[ ! -e new ]]
expect 0 new sbx changes
expect 0 'Applied 1 change' sbx apply
[[ $(<new) == made ]]
