"""A job's command overlaps with its boot and with its end, which must not show."""

import json
import os
import signal
import subprocess
import time

import pytest

from harness import PATIENCE, descendants, wait_until
from hosts import in_namespaces
from projects import Jobs, write

MORE_THAN_A_PIPE = 200_000
AWAIT_GREETING = "head -c 21 >/dev/null"  # the version takes 20 bytes


@pytest.fixture
def job(sbx):
    return Jobs(sbx)


def only_run(sbx):
    (log,) = wait_until(lambda: list(sbx.home.glob("runs/*/audit.jsonl")), "it has a log")
    return log.parent.name


def events(sbx):
    return [entry["event"] for entry in sbx.audit(only_run(sbx))]


def processes(start):
    return [pid for pid, line in descendants().items() if line.startswith(start)]


def with_bubblewrap(folder, script):
    """The real one is then /mnt/bwrap."""
    write(folder, {"bwrap": f"#!/bin/sh\n{script}\n"})
    (folder / "bwrap").chmod(0o755)
    keep = "mount -t tmpfs real /mnt; cp /usr/bin/bwrap /mnt"
    return in_namespaces(f"{keep}; mount --bind {folder}/bwrap /usr/bin/bwrap")


@pytest.mark.parametrize("status", [0, 3])
def test_its_log_is_in_order(job, sbx, status):
    job(f"exit {status}", status=status)
    assert events(sbx) == ["starting", "started", "exec", "done", "stopped"]
    assert sbx.audit(only_run(sbx))[-1]["reason"] == "its command ended"


def test_a_guest_that_goes_without_answering_is_a_failed_boot(job, sbx, tmp_path):
    host = with_bubblewrap(tmp_path, f"{AWAIT_GREETING}; echo 'bwrap: no luck' >&2")
    said = sbx.error("job", "--", "true", cwd=job.folder, prefix=host, status=125, code="internal")
    assert "did not boot" in said and "no luck" in said
    assert events(sbx) == ["starting", "start_failed", "stopped"]


def test_an_interrupt_before_the_guest_answers_keeps_the_command_from_starting(job, sbx, tmp_path):
    host = with_bubblewrap(tmp_path, f"{AWAIT_GREETING}; exec sleep 613")
    with job.spawn("true", prefix=host) as process:
        wait_until(lambda: processes("sleep 613"), "the guest has been greeted")
        assert sbx.json("status")["state"] == "starting"
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    assert "exec" not in events(sbx) and events(sbx)[-1] == "stopped"


def test_a_client_that_is_killed_before_the_guest_answers_leaves_nothing(job, sbx, tmp_path):
    host = with_bubblewrap(tmp_path, f"{AWAIT_GREETING}; exec sleep 616")
    with job.spawn("true", prefix=host) as process:
        wait_until(lambda: processes("sleep 616"), "the guest has been greeted")
        sbx("status")  # by now the command has been sent
        process.kill()
    wait_until(lambda: "stopped" in events(sbx), "the sandbox has ended", 20)
    assert not processes("sleep 616") and "exec" not in events(sbx)


def test_a_script_that_stands_in_for_bubblewrap_is_not_dismissed(job, tmp_path):
    host = with_bubblewrap(tmp_path, '/mnt/bwrap "$@"; exit')
    with job.spawn("echo ran; cat", prefix=host, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ran\n"
        assert processes("/bin/sh /usr/bin/bwrap")
        process.communicate(timeout=PATIENCE)
    assert process.returncode == 0


def test_a_guest_that_dies_under_the_command_is_sbxs_failure(job, sbx):
    with job.spawn("--json", "exec sleep 614") as process:
        wait_until(lambda: processes("sleep 614"), "the command runs")
        os.kill(*processes("/run/sbx/sbx-guest"), signal.SIGKILL)
        error = json.loads(process.communicate(timeout=PATIENCE)[0])["error"]
    assert process.returncode == 125 and "the sandbox has ended" in error["message"]
    assert "the guest" in sbx.audit(only_run(sbx))[-1]["reason"]


def test_without_bubblewrap_the_command_still_dies_with_its_supervisor(job, sbx):
    with job.spawn("setsid sleep 615 & exec sleep 615") as process:
        wait_until(lambda: len(processes("sleep 615")) == 2, "the command runs")
        wait_until(lambda: not processes("/usr/bin/bwrap"), "bubblewrap has been dismissed")
        os.kill(sbx.audit(only_run(sbx))[0]["supervisor_pid"], signal.SIGKILL)
        assert process.wait(PATIENCE) == 125
    wait_until(lambda: not processes("sleep 615"), "the command has gone")


def stall_on_output(job, sbx):
    process = job.spawn(f"touch new; head -c {MORE_THAN_A_PIPE} /dev/zero | tr '\\0' x")
    wait_until(lambda: "stopped" in events(sbx), "the sandbox has ended")
    return process


def test_a_slow_reader_gets_all_of_it_after_the_sandbox_has_ended(job, sbx):
    with stall_on_output(job, sbx) as process:
        time.sleep(2.5)  # longer than a supervisor otherwise stays for its clients
        output, notes = process.communicate(timeout=PATIENCE)
    assert (process.returncode, len(output)) == (0, MORE_THAN_A_PIPE)
    assert b"sbx apply" in notes


def test_the_supervisor_does_not_wait_for_a_slow_reader_that_is_killed(job, sbx):
    with stall_on_output(job, sbx) as process:
        supervisor = sbx.audit(only_run(sbx))[0]["supervisor_pid"]
        assert supervisor in descendants()
        process.kill()
    wait_until(lambda: supervisor not in descendants(), "the supervisor has gone")


@pytest.mark.parametrize("status", [0, 3])
def test_nothing_writes_or_lives_once_the_changes_are_listed(anyone, status):
    job = Jobs(anyone)
    before = set(descendants())
    writer = "(exec >/dev/null 2>&1; n=0; while :; do : > $((n += 1)); done) &"
    for _ in range(15):
        result = job.json(f"{writer} until [ -e 1 ]; do :; done; exit {status}", status=status)
        # An exiting supervisor has no command line.
        assert [line for pid, line in descendants().items() if line and pid not in before] == []
        later = anyone.json("changes", "--sandbox", result["sandbox"])
        assert result["changes"] and result["changes"] == later["changes"]
