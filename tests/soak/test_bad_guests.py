"""A guest lies, floods or goes silent. sbx comes to an end, unharmed, and passes nothing."""

import itertools
import json
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import harness
from apps import FAULTS
from bad_guest import BadGuest
from projects import new_project
from soak import scale
from soak.aftermath import await_no_process, family_of

MOST_KILOBYTES = 300_000
MOST_BYTES_KEPT = 1200 << 20  # the limit of an output's file, and some
BRIEFLY = ["--timeout", "1"]
COMMANDS = {
    "job": ["job", *BRIEFLY, "--", "true"],
    "desktop job": ["job", "--backend", "wine", *BRIEFLY, "--", "app"],
    "run": ["run", FAULTS, *BRIEFLY, "--collect", "C:\\log.txt"],
    "install-test": ["install-test", FAULTS, *BRIEFLY, "--args", "/S"],
    "detonate": ["detonate", FAULTS, "--duration", "1"],
}
METHODS = {
    "job": "hello events exec",
    "desktop job": "carry_in exec errors carry_back",
    "run": "hello events push launch watch screenshot errors output ui_tree pull",
    "install-test": "snapshot launch errors",
    "detonate": "record follow activity",
}
PLACES = [(name, method) for name, methods in METHODS.items() for method in methods.split()]
LIES = ["lie_in_a_value"] * 6 + ["lie_in_a_stream", "lie_in_an_error", "lie_in_a_frame"]
FLOODS = [
    "the_lists",
    "a_reply",
    "past_credit",
    "a_stream",
    "with_events",
    "with_repeats",
    "the_log",
]


class PeakMemory(threading.Thread):
    """Of the largest process called sbx below this one."""

    kilobytes = 0

    def __enter__(self):
        self.done = threading.Event()
        self.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.join()

    def run(self):
        while not self.done.wait(0.05):
            for pid in family_of(os.getpid()):
                with suppress(OSError):
                    status = Path(f"/proc/{pid}/status").read_text()
                    if found := re.match(r"Name:\tsbx\n.*VmHWM:\s*(\d+)", status, re.DOTALL):
                        self.kilobytes = max(self.kilobytes, int(found[1]))


def complaints(sbx, cases, at_once):
    """Each case is (a command's name, a plan)."""
    project = new_project(sbx)
    numbers = itertools.count()

    def complaint(case):
        name, plan = case
        guest = BadGuest(sbx, f"installed{next(numbers)}")
        try:
            done = guest(plan, *COMMANDS[name], cwd=project)
            result = json.loads(done.stdout)
            assert done.returncode > 0 or result["verdict"] == "observed", done.stdout[:500]
            assert plan or "error" not in result, result
        except Exception as error:
            return f"{name} {plan}: {error!r:.600}"
        finally:
            shutil.rmtree(guest.folder)

    with ThreadPoolExecutor(at_once) as pool:
        found = list(filter(None, pool.map(complaint, cases)))
    await_no_process()
    for run in sbx.home.glob("runs/*"):
        assert sum(path.lstat().st_size for path in run.rglob("*")) < MOST_BYTES_KEPT
        last = sbx.audit(run.name)[-1]
        assert last["event"] == "stopped" and "supervisor died" not in last["reason"], run
    assert not list(sbx.folder.parent.rglob("escaped")) and os.listdir(project) == ["file.txt"]
    return found


def test_the_double_is_believed_while_it_behaves(sbx):
    assert complaints(sbx, [(name, {}) for name in COMMANDS], 1) == []


def test_lies(sbx, chance):
    cases = [
        (name, {"at": at, "fault": fault})
        for name, at in PLACES
        for fault in ("answer_with_nothing", "vanish")
    ]
    for _ in range(scale.LIES):
        name, at = chance.choice(PLACES)
        plan = {"at": at, "fault": chance.choice(LIES), "seed": chance.randrange(10**6)}
        cases.append((name, plan))
    assert not (found := complaints(sbx, cases, 2)), "\n".join(found)


def test_silence(sbx, monkeypatch):
    monkeypatch.setattr(harness, "PATIENCE", 300)  # a guest has three minutes to boot
    cases = [(name, {"at": at, "fault": "fall_silent"}) for name, at in PLACES]
    assert not (found := complaints(sbx, cases, len(cases))), "\n".join(found)


@pytest.mark.parametrize("flood", FLOODS)
def test_floods(sbx, monkeypatch, flood):
    """Those that only a time-out ends keep a core busy until then, so they get few places."""
    monkeypatch.setattr(harness, "PATIENCE", 300)
    endless = flood in ("a_stream", "with_events", "with_repeats", "the_log")
    places = [("job", "exec"), ("run", "events"), ("run", "screenshot")] if endless else PLACES
    cases = [(name, {"at": at, "fault": f"flood_{flood}"}) for name, at in places]
    with PeakMemory() as peak:
        found = complaints(sbx, cases, 3 if endless else 1)
    print(f"the largest sbx took {peak.kilobytes // 1000} MB")
    assert not found, "\n".join(found)
    assert 0 < peak.kilobytes < MOST_KILOBYTES
