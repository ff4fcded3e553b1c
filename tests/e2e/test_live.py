"""`sbx create`: a Linux sandbox that lasts from one command to the next."""

import os
import shutil
import signal
import subprocess

import pytest

from harness import PATIENCE, SBX, descendants, wait_until
from projects import hand_over, new_project, on_host, write


@pytest.fixture
def project(sbx):
    folder = new_project(sbx)
    sbx("create", "--workspace", folder)
    return folder


def is_running(words):
    return any(words in line for line in descendants().values())


def test_create_inspect_delete(anyone):
    created = anyone.json(
        "create", "--name", "work", "--label", "team=a", env={"SBX_NETWORK": None}
    )
    assert (created["backend"], created["state"], created["network"]) == ("linux", "running", "off")
    assert anyone("exec", "pwd; ls -A; touch new; ls").stdout == "/workspace\nnew\n"
    status = anyone.json("inspect", "--sandbox", "work")
    assert status["guest"]["healthy"] and status["policy"]["labels"] == {"team": "a"}
    anyone("delete")
    assert not is_running("sbx-guest")


def test_start_takes_this_backend_too(sbx):
    assert sbx.json("start", "--backend", "linux")["workspace"]["path"] == "/workspace"


def test_files_and_background_processes_last(sbx, project):
    chatter = "while :; do seq 20000; echo round >> /tmp/rounds; sleep 0.02; done"
    sbx("exec", f"echo a > new; echo b > ~/mine; ({chatter}) &")
    assert sbx("exec", "cat new ~/mine").stdout == "a\nb\n"
    wait_until(
        lambda: sbx("exec", "cat /tmp/rounds", status=None).stdout.count("\n") > 5, "it goes on"
    )
    assert not (project / "new").exists()


def test_a_start_up_command_runs_in_the_background(sbx):
    sbx("create", "--", "sh", "-c", "echo up > /tmp/state; exec sleep 602")
    wait_until(lambda: is_running("sleep 602") and not is_running("echo up"), "it has started")
    assert sbx("exec", "cat /tmp/state").stdout == "up\n"
    sbx("delete")
    assert "not found" in sbx.error("create", "--", "no-such-program", status=1, code="not_found")
    assert sbx.json("list")["sandboxes"] == []


def test_a_time_out_ends_the_whole_tree_and_nothing_else(sbx, project):
    sbx("exec", "setsid sleep 603 &")
    tree = "(setsid env -i sh -c 'sleep 604 &' &); trap '' TERM; echo begun; sleep 604"
    assert sbx("exec", "--timeout", "1", tree, status=124).stdout == "begun\n"
    assert is_running("sleep 603") and not is_running("sleep 604")


def test_a_command_ends_with_its_client(sbx, project):
    with sbx.spawn("exec", "setsid sleep 605 & echo ready; sleep 605") as client:
        client.stdout.readline()
        client.kill()
    wait_until(lambda: not is_running("sleep 605"), "its tree has gone")
    sbx("exec", "true")


def test_a_signal_reaches_only_its_own_command(sbx, project):
    first, second = (sbx.spawn("exec", "echo ready; read line; echo $line") for _ in range(2))
    with first, second:
        first.stdout.readline()
        second.stdout.readline()
        first.terminate()
        assert first.wait(PATIENCE) == 128 + signal.SIGTERM
        assert second.communicate(b"alive\n")[0] == b"alive\n"


@pytest.mark.parametrize("mode", ["overlay", "copy", "read-only", "direct"])
def test_the_hosts_edits_show_in_the_next_command(anyone, mode):
    project = new_project(anyone, {"replaced": "old\n", "removed": "old\n", "sub/kept": "old\n"})
    shown = new_project(anyone, {"replaced": "old\n"}, name="shown")
    anyone("create", "--workspace", project, "--workspace-mode", mode, "--ro", shown)
    look = f"cat replaced removed sub/added {shown}/replaced 2>/dev/null; (cd sub; sleep 606 &)"
    assert anyone("exec", look).stdout == "old\nold\nold\n"
    edits = "echo new > t; mv t replaced; rm removed; echo added > sub/added"
    on_host(anyone, f"{edits}; cd {shown}; echo new > t; mv t replaced", project)
    assert anyone("exec", look).stdout == "new\nadded\nnew\n"


def test_the_sandboxs_own_edit_outranks_the_hosts(sbx, project):
    sbx("exec", "echo ours > file.txt")
    (project / "file.txt").write_text("theirs\n")
    assert sbx("exec", "cat file.txt").stdout == "ours\n"


def test_push_and_pull(anyone):
    write(anyone.folder, {"tool/run.sh": "#!/bin/sh\necho ran > result\n", "note.txt": "noted\n"})
    hand_over(anyone)
    anyone("create")
    assert anyone.json("push", "tool")["path"] == "/workspace/tool"
    anyone("push", "note.txt", "/tmp/deep/er/")
    assert anyone("exec", "cat /tmp/deep/er/note.txt; tool/run.sh").stdout == "noted\n"
    assert open(anyone.json("pull", "result")["path"]).read() == "ran\n"
    assert "has no" in anyone.error("pull", "absent", status=1, code="not_found")


@pytest.mark.parametrize(
    "words",
    [
        ["shot"],
        ["windows"],
        ["ui"],
        ["click", "1", "1"],
        ["type", "a"],
        ["launch", "a.exe"],
        ["errors"],
        ["proc", "1"],
        ["pool", "--size", "1", "--backend", "linux"],
    ],
    ids=lambda words: words[0],
)
def test_desktop_commands_are_refused(sbx, project, words):
    assert "needs a Windows desktop" in sbx.error(*words, status=125, code="unsupported")


def test_what_belongs_to_the_other_kind_of_backend_is_refused(sbx, project):
    assert "cmd.exe" in sbx.error("exec", "--cmd", "dir", status=125, code="unsupported")
    words = ("job", "--backend", "wine", "--pids", "9", "--", "true")
    assert "--pids" in sbx.error(*words, cwd=project, status=125, code="unsupported")


def test_programs_can_neither_end_nor_trace_nor_talk_for_the_guest(anyone):
    anyone("create")
    script = """
import ctypes, os
assert open("/proc/1/comm").read() == "sbx-guest\\n"
assert sorted(os.listdir("/proc/self/fd")) == ["0", "1", "2", "3"]  # the last is this listing
PTRACE_SEIZE, PIDFD_GETFD = 0x4206, 438
libc = ctypes.CDLL(None)
assert libc.ptrace(PTRACE_SEIZE, 1, 0, 0) == -1
assert libc.syscall(PIDFD_GETFD, os.pidfd_open(1), 0, 0) == -1
for path in "fd/0", "mem", "environ":
    assert not os.access("/proc/1/" + path, os.R_OK), path
for number in range(1, 32):
    os.kill(1, number)
"""
    anyone("exec", "--", "python3", "-c", script)
    assert anyone("exec", "echo still here").stdout == "still here\n"


def test_it_dies_with_its_supervisor(sbx, project):
    sbx("exec", "sleep 607 &")
    os.kill(sbx.json("inspect")["supervisor_pid"], signal.SIGKILL)
    wait_until(lambda: not is_running("sleep 607"), "its processes have gone")


def test_an_agent_can_do_it_all(sbx, connect):
    project = new_project(sbx)
    write(project, {"extra/input.txt": "given\n"})
    agent = connect("--toolsets", "code", cwd=project)
    assert agent("health", backend="linux")["ok"]
    created = agent("create", workspace=".", env=["WHO=agent"], preset=["offline"])["sandbox"]
    assert [each["sandbox"] for each in agent("list")["sandboxes"]] == [created]
    assert agent("inspect")["workspace"]["path"] == str(project)
    agent("copy_in", host_path="extra/input.txt", guest_path="/tmp/")
    assert agent("exec", command="cat /tmp/input.txt; echo $WHO > out")["stdout"] == "given\n"
    assert open(agent("copy_out", guest_path="out")["path"]).read() == "agent\n"
    agent("delete")
    assert agent("list")["sandboxes"] == [] and not (project / "out").exists()


@pytest.mark.parametrize("word", ["exec", "job"])
def test_a_command_does_the_same_whichever_program_of_the_installation_runs_it(sbx, project, word):
    """bin/sbx runs a plain local exec or job itself, and hands all else to lib/sbx/sbx."""
    command = ["--", "sh", "-c", "cat; exit 3"]
    for env in {}, {"HOME": None}:
        assert sbx(word, *command, stdin=b"text", env=env, cwd=project, status=3).stdout == "text"
    assert f"Usage: sbx {word}" in sbx(word, "--help").stdout
    assert "did you mean" in sbx(word, "--timeuot", "1", *command, status=125).stderr

    alone = sbx.folder / "alone/bin/sbx"
    alone.parent.mkdir(parents=True)
    run = subprocess.run([shutil.copy(SBX, alone), "list"], capture_output=True)
    assert (run.returncode, b"must be moved together" in run.stderr) == (125, True)
