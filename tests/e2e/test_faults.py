"""What `make soak` has found, each in its shortest form."""

import json
import os
import signal

import pytest

from apps import FAULTS
from bad_guest import BadGuest
from harness import descendants, wait_until
from hosts import in_namespaces
from projects import Jobs


def test_what_a_killed_supervisor_left_half_done_is_cleared(sbx):
    jobs = Jobs(sbx)
    with jobs.spawn("--disk-mib", 5, "echo ready; cat") as client:
        client.stdout.readline()
        (run,) = sbx.home.glob("runs/*")
        (run / "workspace/files.draft").mkdir()
        (run / ".sbx-00000000.tmp").touch()
        with open(run / "audit.jsonl", "a") as log:
            log.write('{"schema":1,"event":"cut sh')
        os.kill(json.loads((run / "sandbox.json").read_text())["supervisor_pid"], signal.SIGKILL)
        assert client.wait() == 125
    complaint = sbx.error("changes", cwd=jobs.folder, status=1, code="not_found")
    assert "changes are lost" in complaint
    assert sbx.audit(run.name)[-1]["reason"] == "its supervisor died"
    assert [*run.glob(".sbx-*"), *run.glob("workspace/*.draft")] == []


def test_changes_in_memory_that_do_not_fit_the_disk_are_called_lost(sbx):
    sbx.home.mkdir()
    small = in_namespaces(f"mount -t tmpfs -o size=200k none {sbx.home}")
    done = Jobs(sbx)("--disk-mib", 5, "head -c 1M /dev/zero > new", prefix=small, status=125)
    assert "changes are lost" in done.stderr and "no room" in done.stderr


def test_a_run_ends_at_once_when_wines_server_is_killed(sbx):
    with sbx.spawn("run", FAULTS, "--args", "hang", "--timeout", 60) as client:
        wait_until(
            lambda: any(line[:2] == "C:" and "hang" in line for line in descendants().values()),
            "it runs",
        )
        programs = {pid: line.partition(" ")[0] for pid, line in descendants().items()}
        (server,) = (pid for pid, name in programs.items() if "wineserver" in name)
        os.kill(server, signal.SIGKILL)
        assert b"killed wineserver" in client.communicate(timeout=30)[1]
    assert client.returncode == 125


@pytest.mark.parametrize(
    "fault, words", [("flood_the_lists", "limit of 5000"), ("flood_a_reply", "at most 200000")]
)
def test_an_answer_that_would_cost_too_much_is_refused(sbx, fault, words):
    done = BadGuest(sbx)({"at": "watch", "fault": fault}, "run", FAULTS)
    assert done.returncode == 125 and words in done.stdout
