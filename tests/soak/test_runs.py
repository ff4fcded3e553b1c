"""Many app runs, and no wrong verdict."""

from concurrent.futures import ThreadPoolExecutor

from apps import judge, program
from harness import HELLO, ROOT
from soak import scale
from soak.aftermath import reap_orphans


def faults(name, steps, *flags, bits=64):
    return [program(name, bits), "--args", steps, *flags]


APPS = [
    ([HELLO, "--test", ROOT / "samples/hello/greet.sbx"], "pass", "test"),
    ([HELLO, "--wait", "0"], "pass", "window"),
    (faults("faults", "handled say done"), "pass", "exit_code"),
    (faults("faultsw", "hand-over window stay", "--wait", "0", bits=32), "pass", "window"),
    (faults("faults", "exit 7"), "fail", "exit_code"),
    (faults("faults", "hand-over hand-over exit 9", "--wait", "1h"), "fail", "exit_code"),
    (faults("faults", "crash"), "fail", "crash"),
    (faults("faults", "child thread crash", bits=32), "fail", "crash"),
    (faults("faults", "break-away crash", "--no-debugger"), "fail", "crash"),
    (faults("faults", "thread overflow"), "fail", "stack_overflow"),
    (faults("faultsw", "procedure handled crash", "--wait", "0"), "fail", "crash"),
    (faults("faultsw", "window pump 100 crash", "--wait", "1h"), "fail", "crash"),
    (faults("faultsw", ""), "fail", "early_exit"),
    (faults("faults", "hang", "--timeout", "1"), "fail", "timeout"),
    ([program("needs_windows_function")], "inconclusive", "backend_limit"),
]


def test_every_verdict_is_right(sbx):
    def complaint(number):
        words, verdict, cause = APPS[number % len(APPS)]
        try:
            judge(sbx, *words, verdict=verdict, cause=cause)
        except AssertionError as error:
            return f"run {number}: {error}"

    wrong = []
    with ThreadPoolExecutor(2) as pool:
        for start in range(0, scale.RUNS, 50):
            wrong += filter(None, pool.map(complaint, range(scale.RUNS)[start : start + 50]))
            reap_orphans()
    assert wrong == []
    assert len(sbx.json("runs")["runs"]) == scale.RUNS
