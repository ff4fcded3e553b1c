"""Sandboxes begin, are chosen and end; and however they end, nothing is left."""

import json
import os
import random
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from apps import FAULTS, folder_of
from harness import HELLO, descendants, kill_in_guest, wait_until


def listed(sbx):
    return [status["sandbox"] for status in sbx.json("list")["sandboxes"]]


def reason_for_end(sbx, sandbox):
    wait_until(lambda: not (sbx.home / "live" / sandbox).exists(), "the sandbox has ended")
    return sbx.audit(sandbox)[-1]["reason"]


def test_start_status_list_and_stop(sbx):
    assert "sbx start" in sbx.error("status", status=1, code="not_found")
    started = sbx.json("start", "--name", "première", "--no-gpu", "--minimized", "--queue")
    status = sbx.json("status")
    expected = {"sandbox": started["sandbox"], "backend": "wine", "state": "running"}
    assert status.items() >= {**expected, "network": "off", "idle_timeout_ms": 1800000}.items()
    assert {"unenforced", "address", "placement", "expires_at", "isolation", "tunnels"} < {*status}
    assert status["guest"]["healthy"] and not status["resources"]["gpu"]
    assert listed(sbx) == [started["sandbox"]] and "première" in sbx("list").stdout

    shot = sbx.json("shot")["path"]
    assert {shot, f"{status['folder']}/audit.jsonl"} <= set(sbx.json("stop")["files"])
    assert Path(shot).exists() and listed(sbx) == []
    sbx.error("stop", status=1, code="not_found")
    sbx("stop", "--all")


def test_choosing_a_sandbox(sbx):
    one, two = (sbx.json("start", "--name", name)["sandbox"] for name in ("one", "two"))
    assert "already named" in sbx.error("start", "--name", "one", status=1, code="conflict")
    sbx.error("start", "--name", "a/b", status=2, code="invalid_request")
    for command, status in ((["status"], 2), (["stop"], 2), (["exec", "cd"], 125)):
        message = sbx.error(*command, status=status, code="invalid_request")
        assert one in message and two in message
    assert two in sbx.error("status", "--sandbox", "three", status=1, code="not_found")

    chosen = {"SBX_SANDBOX": "two"}
    assert sbx.json("status", env=chosen)["sandbox"] == two
    assert sbx.json("status", "--sandbox", one, env=chosen)["sandbox"] == one
    sbx("--sandbox", "one", "stop")
    assert sbx.json("status")["sandbox"] == two


def test_the_time_to_live_ends_even_a_busy_sandbox(sbx):
    started = sbx.json("start", "--ttl", "3")
    assert started["expires_at"] > started["created_at"]
    with sbx.spawn("exec", "--", "cmd") as busy:
        assert "time to live" in reason_for_end(sbx, started["sandbox"])
        assert busy.wait(60) == 125


def test_the_idle_watchdog_spares_a_sandbox_at_work(sbx):
    never = sbx.json("start", env={"SANDBOX_MCP_IDLE_MINUTES": "0"})
    working = sbx.json("start", env={"SANDBOX_MCP_IDLE_MINUTES": "0.05"})["sandbox"]
    with sbx.spawn("exec", "--sandbox", working, "--", "cmd") as busy:
        idle = sbx.json("start", env={"SBX_IDLE_MINUTES": "3s"})["sandbox"]
        assert "idle" in reason_for_end(sbx, idle)
        assert set(listed(sbx)) == {never["sandbox"], working}
        busy.communicate(b"exit\r\n")
    assert "idle" in reason_for_end(sbx, working)
    assert never["idle_timeout_ms"] is None


def test_many_at_once_are_apart_and_leave_the_base_alone(sbx):
    names = [f"box{number}" for number in range(6)]

    def inside(name, line):
        return sbx("exec", "--sandbox", name, line).stdout

    def start_and_mark(name):
        sbx("start", "--name", name)
        inside(
            name, rf"echo {name}>>C:\mark& reg add HKCU\Marks /v {name} /f& del C:\windows\*.ini"
        )

    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(start_and_mark, names))
    sbx("launch", "--sandbox", "box0", "notepad")
    wait_until(lambda: sbx.json("windows", "--sandbox", "box0")["windows"], "notepad shows")
    for name in names[1:]:
        assert (
            re.findall(r"box\d", inside(name, r"type C:\mark& reg query HKCU\Marks")) == [name] * 2
        )
        assert sbx.json("windows", "--sandbox", name)["windows"] == []
    assert len(sbx.json("stop", "--all")["sandboxes"]) == len(names)

    sbx("start")
    sbx("exec", r"if exist C:\mark exit 1")
    sbx("exec", r"type C:\windows\win.ini")
    sbx("exec", r"reg query HKCU\Marks", status=1)


def test_runs_and_gc(sbx, tmp_path):
    assert sbx.json("runs")["runs"] == []
    failed = sbx.json("run", FAULTS, "--args", "exit 1", status=1)["sandbox"]
    live = sbx.json("start")["sandbox"]
    runs = {run["sandbox"]: (run["state"], run["verdict"]) for run in sbx.json("runs")["runs"]}
    assert runs == {failed: ("ended", "fail"), live: ("running", None)}
    assert [run["sandbox"] for run in sbx.json("runs", "--limit", 1)["runs"]] == [live]

    own_cache = {"SBX_CACHE": tmp_path / "cache"}
    (sbx.home / "runs/my notes").mkdir()
    assert sbx.json("gc", env=own_cache)["runs_removed"] == []
    assert sbx.json("gc", "--older-than", "0", env=own_cache)["runs_removed"] == [failed]
    assert sorted(path.name for path in (sbx.home / "runs").iterdir()) == [live, "my notes"]
    sbx("exec", "cd")


def test_a_guest_that_dies_is_an_error_and_never_a_pass(sbx):
    with sbx.spawn("run", "--json", HELLO, "--wait", "1h") as client:
        run = await_event(sbx, "launch")
        kill_in_guest("sbx-guest.exe")
        assert "has ended" in json.loads(client.communicate()[0])["error"]["message"]
    assert client.returncode == 125
    assert json.loads((run / "out/report.json").read_text())["verdict"] == "inconclusive"


def await_event(sbx, event):
    """The folder of the one run, once its audit log has that event."""

    def logs():
        found = sbx.home.glob("runs/*/audit.jsonl")
        return [log for log in found if f'"event":"{event}"' in log.read_text()]

    return wait_until(logs, f"the log says {event}")[0].parent


@pytest.fixture(scope="module")
def large_app(tmp_path_factory):
    files = {f"data/{number}": bytes(100_000) for number in range(400)}
    return folder_of(tmp_path_factory.mktemp("large") / "app", {"hello.exe": HELLO, **files})


ENDINGS = {
    "Ctrl-C": ("client", signal.SIGINT, 130),
    "kill client": ("client", signal.SIGKILL, -signal.SIGKILL),
    "kill supervisor": ("supervisor", signal.SIGKILL, 125),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "event, within", [("starting", 0.02), ("starting", 0.5), ("push", 0.2), ("launch", 0.5)]
)
def test_any_ending_leaves_nothing_but_evidence(sbx, large_app, ending, event, within):
    whom, how, status = ENDINGS[ending]
    before = set(descendants())
    with sbx.spawn("run", large_app, "--wait", "1h", start_new_session=True) as client:
        run = await_event(sbx, event)
        time.sleep(random.Random(f"{ending} {event} {within}").uniform(0, within))
        if whom == "client":
            os.killpg(client.pid, how)
        else:
            os.kill(json.loads((run / "sandbox.json").read_text())["supervisor_pid"], how)
        assert client.wait(60) == status, client.stderr.read()
    wait_until(lambda: not set(descendants()) - before, "every process has gone")
    assert str(sbx.home) not in Path("/proc/self/mountinfo").read_text()

    sbx("deps", HELLO)  # any call will do
    assert not list(sbx.home.glob("live/*"))
    events = [entry["event"] for entry in sbx.audit(run.name)]
    assert event in events and events[-1] == "stopped"
    for report in run.glob("out/report.json"):
        assert json.loads(report.read_text())["verdict"] == "inconclusive"
    if ending == "Ctrl-C" and event != "starting":
        assert (run / "out/report.md").exists()


def test_a_kill_in_the_first_moments_leaves_nothing(sbx):
    moments = random.Random(3)
    before = set(descendants())
    for how in [signal.SIGINT, signal.SIGKILL] * 15:
        with sbx.spawn("start") as client:
            time.sleep(moments.uniform(0, 0.03))
            client.send_signal(how)
    wait_until(lambda: not set(descendants()) - before, "every process has gone")
    assert listed(sbx) == [] and not list(sbx.home.glob("live/*"))
