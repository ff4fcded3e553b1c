#!/usr/bin/env bash
# test.sh PYTEST_COMMAND…: `make test`. Fetching waits for the network and many tests wait for a
# time-out, so the build and the linters use the processors meanwhile.
set -euo pipefail
cd "$(dirname "$0")/.."
interruptibly=(env --default-signal=INT) # a shell hides Ctrl-C from its background jobs

# All at once and first: apt may replace parts of the compiler.
scripts/install-packages.sh build run test
"${interruptibly[@]}" scripts/fetch-test-programs.sh build/programs &
fetching=$!
built=0
make --no-print-directory all sanitized || built=$?
wait "$fetching"
((built == 0)) || exit "$built"
make --no-print-directory samples

"${interruptibly[@]}" nice scripts/lint.sh >build/lint.log 2>&1 &
linting=$!
tested=0
"$@" | tee build/tests.log || tested=$?
linted=0
wait "$linting" || linted=$?

cat build/lint.log
((linted == 0)) || echo "The linters failed, which counts as one more failure."
awk -v more=$((linted != 0)) 'END { if ($2 == "passed,") { $3 += more; print } }' build/tests.log
exit $((tested || linted))
