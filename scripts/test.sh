#!/usr/bin/env bash
# test.sh PYTEST_COMMAND…: `make test`. Installing waits for the network and many tests wait for a
# time-out, so other work uses the processors meanwhile. A caller that has more tests to run sets
# CALLER_AWAITS_LINT, and runs `lint-meanwhile.sh end` after those.
set -euo pipefail
cd "$(dirname "$0")/.."

# As far as it gets with what the machine has already; `make samples` fetches the rest.
# A shell would hide Ctrl-C from it.
env --default-signal=INT scripts/fetch-test-programs.sh build/programs 2>/dev/null &
scripts/install-packages.sh build run test
built=0
make --no-print-directory all sanitized || built=$?
wait
((built == 0)) || exit "$built"
make --no-print-directory samples

trap 'scripts/lint-meanwhile.sh cancel' INT TERM
scripts/lint-meanwhile.sh begin
tested=0
"$@" | tee build/tests.log || tested=$?
[[ -z ${CALLER_AWAITS_LINT-} ]] || exit "$tested"

linted=0
scripts/lint-meanwhile.sh end || linted=1
awk -v more=$linted 'END { if ($2 == "passed,") { $3 += more; print } }' build/tests.log
exit $((tested || linted))
