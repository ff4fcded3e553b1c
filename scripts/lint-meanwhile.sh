#!/usr/bin/env bash
# `begin` starts the linters, on the processor time that nothing else wants. `end` waits for them,
# and gives their output and status. `cancel` ends them.
set -euo pipefail
cd "$(dirname "$0")/.."

exec 9>>build/lint.lock
case $1 in
begin)
    flock 9
    echo 1 >build/lint.status
    setsid --fork "$PWD/scripts/lint-meanwhile.sh" run 8>&9 </dev/null >build/lint.log 2>&1
    ;;
run)
    echo $$ >build/lint.pid
    # Where Linux shares time among sessions first, nice alone does not yield to another session.
    { echo 19 >/proc/self/autogroup; } 2>/dev/null || true
    nice -n 19 scripts/lint.sh
    echo 0 >build/lint.status
    ;;
cancel)
    flock --nonblock 9 || kill -- "-$(<build/lint.pid)"
    ;;
end)
    flock 9
    cat build/lint.log
    [[ $(<build/lint.status) == 0 ]] && exit
    echo "The linters failed, which counts as one more failure."
    exit 1
    ;;
esac
