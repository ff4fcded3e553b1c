"""`sbx job`: a command's streams, signals and endings, and that nothing outlives it."""

import fcntl
import hashlib
import os
import random
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness import BUILD, PATIENCE, descendants, read_until, wait_until
from hosts import in_namespaces
from projects import Jobs, fingerprint, write


@pytest.fixture
def job(sbx):
    return Jobs(sbx)


def test_it_works_on_the_project_at_its_own_path_and_leaves_the_host_alone(anyone):
    job = Jobs(anyone)
    before = fingerprint(job.folder)
    result = job.json("pwd; cat file.txt; echo changed > file.txt; echo oops >&2")
    assert (result["stdout"], result["stderr"]) == (f"{job.folder}\noriginal\n", "oops\n")
    assert (result["backend"], result["network"], result["unenforced"]) == ("linux", "off", [])
    assert result["workspace"] == {"path": str(job.folder), "mode": "overlay"}
    assert [(c["change"], c["path"]) for c in result["changes"]] == [("modified", "file.txt")]
    assert fingerprint(job.folder) == before
    assert not any("sbx-guest" in line for line in descendants().values())


def test_success_adds_nothing_to_the_output(job):
    run = job("echo only this")
    assert (run.stdout, run.stderr) == ("only this\n", "")


def test_arguments_arrive_as_they_are_unless_a_shell_is_asked_for(job, sbx):
    words = ["a b", "", "$HOME", "*", "é\n", "--json"]
    assert sbx("job", "--", "printf", "[%s]", *words, cwd=job.folder).stdout == "".join(
        f"[{word}]" for word in words
    )
    assert sbx("job", "echo", "*", cwd=job.folder).stdout == "file.txt\n"
    assert sbx("job", "--shell", "--", "echo", "*", cwd=job.folder).stdout == "file.txt\n"


@pytest.mark.parametrize(
    "argv, status, ending, number",
    [
        (["sh", "-c", "exit 3"], 3, "exited", None),
        (["sh", "-c", "exit 137"], 137, "exited", None),
        (["sh", "-c", "exit 127"], 127, "exited", None),
        (["sh", "-c", "exit 124"], 124, "exited", None),
        (["sh", "-c", "kill -KILL $$"], 137, "signal", 9),
        (["sh", "-c", "kill -SEGV $$"], 139, "signal", 11),
        (["no-such-program"], 127, "not_found", None),
        (["./no-such-program"], 127, "not_found", None),
        (["./file.txt"], 126, "not_executable", None),
        (["./orphaned-script"], 126, "not_executable", None),
        (["./bare-script"], 5, "exited", None),
    ],
)
def test_endings_are_told_apart(job, sbx, argv, status, ending, number):
    write(job.folder, {"orphaned-script": "#!/no/such/shell\n", "bare-script": "exit 5\n"})
    (job.folder / "bare-script").chmod(0o755)
    result = sbx.json("job", "--", *argv, cwd=job.folder, status=status)
    assert (result["ending"], result["exit_code"], result["signal"]) == (ending, status, number)
    assert not result["timed_out"]


def test_a_failure_to_set_up_is_sbxs_own(job, sbx, tmp_path):
    assert "no folder" in sbx.error(
        "job", "--cwd", "absent", "--", "true", cwd=job.folder, status=125, code="invalid_request"
    )
    write(tmp_path, {"broken": "#!/bin/sh\necho 'bwrap: no luck' >&2\nexit 1\n"})
    host = in_namespaces(f"mount --bind {tmp_path}/broken /usr/bin/bwrap")
    assert "no luck" in sbx.error(
        "job", "--", "true", cwd=job.folder, prefix=host, status=125, code="internal"
    )


def test_a_time_out_keeps_the_output_so_far(job):
    result = job.json("--timeout", "1500ms", "echo began; trap '' TERM; sleep 600", status=124)
    assert (result["ending"], result["timed_out"], result["exit_code"]) == ("timeout", True, None)
    assert result["stdout"] == "began\n"


def test_a_time_out_holds_while_nobody_reads(job):
    with job.spawn("--timeout", "1", "exec yes six-hundred") as process:
        process.stdout.readline()
        wait_until(lambda: "yes six-hundred " not in descendants().values(), "it has been ended")
        process.communicate()
    assert process.returncode == 124


@pytest.mark.parametrize("flags", [[], ["-t"]], ids=["pipes", "terminal"])
def test_no_input_is_an_empty_one(job, flags):
    with job.spawn(*flags, "wc -c", stdin=subprocess.DEVNULL) as process:
        assert process.communicate(timeout=PATIENCE)[0].split() == [b"0"]


def test_a_reader_that_leaves_ends_it_quietly(job):
    with job.spawn("yes") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE)) == (b"", 128 + signal.SIGPIPE)


def test_background_processes_neither_hold_it_up_nor_outlive_it(job):
    assert job("sleep 601 & setsid sleep 601 & echo done").stdout == "done\n"
    assert not any("sleep 601" in line for line in descendants().values())


def test_input_passes_through_intact(job):
    data = random.Random(1).randbytes(3_000_000)
    assert job("cat", stdin=data, binary=True).stdout == data
    assert job("head -c 1 >/dev/null; echo enough", stdin=data).stdout == "enough\n"


def test_the_streams_can_be_opened_by_name(anyone):
    run = Jobs(anyone)("cat /dev/stdin > /dev/stdout; echo e > /dev/stderr", stdin=b"i")
    assert (run.stdout, run.stderr) == ("i", "e\n")


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "USR1"])
def test_signals_reach_the_command(job, name):
    with job.spawn(f"trap 'echo caught; exit 7' {name}; echo ready; sleep 600 & wait") as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(getattr(signal, f"SIG{name}"))
        assert process.stdout.readline() == b"caught\n"
        assert process.wait(PATIENCE) == 7


def test_a_signal_that_is_not_caught_is_the_status(job):
    with job.spawn("echo ready; exec sleep 600") as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(PATIENCE) == 128 + signal.SIGTERM


def test_insisting_with_ctrl_c_ends_a_command_that_ignores_it(job):
    with job.spawn("trap '' INT; echo ready; sleep 600") as process:
        process.stdout.readline()
        wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll(), "it gives up")
        assert process.returncode == 130


def test_a_terminal_passes_keys_sizes_and_colours_and_is_restored(job):
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 31, 101, 0, 0))
    settings = termios.tcgetattr(theirs)
    script = (
        "trap 'stty size' WINCH; trap 'exit 9' INT; printf '\\033[1m'; stty size </dev/tty; "
        "read name; echo hello $name; while :; do sleep 600 & wait; done"
    )
    with job.spawn("-t", script, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        assert b"\x1b[1m31 101" in read_until(ours, b"101")
        os.write(ours, b"you\r")
        read_until(ours, b"hello you")
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        process.send_signal(signal.SIGWINCH)
        read_until(ours, b"40 120")
        os.write(ours, b"\x03")
        assert process.wait(PATIENCE) == 9
    assert termios.tcgetattr(theirs) == settings
    os.close(ours)
    os.close(theirs)


def test_without_asking_there_is_no_terminal_and_escapes_stay_text(job, sbx):
    script = "test -t 1 || (: </dev/tty) 2>/dev/null || printf 'none\\033[2J'"
    shown = sbx.on_terminal("job", "--", "sh", "-c", script, cwd=job.folder)
    assert "none" in shown and "\x1b" not in shown


def test_the_end_of_piped_input_reaches_a_terminal(job):
    assert job("-t", "wc -c", stdin=b"abc").stdout.endswith("3\r\n")


def test_keeping(job, sbx):
    assert not job.json("--keep-on-failure", "true")["kept"]
    kept = job.json("--keep-on-failure", "echo clue > /tmp/log; exit 1", status=1)
    assert [each["sandbox"] for each in sbx.json("list")["sandboxes"]] == [kept["sandbox"]]
    assert sbx("exec", "cat /tmp/log").stdout == "clue\n"


def test_the_command_and_soon_its_supervisor_have_every_processor(job, sbx):
    ours = os.sched_getaffinity(0)
    assert job("--keep", "nproc").stdout == f"{len(ours)}\n"
    threads = Path(f"/proc/{sbx.json('status')['supervisor_pid']}/task")

    def have_dispersed():
        with suppress(ProcessLookupError):
            return all(os.sched_getaffinity(int(each.name)) == ours for each in threads.iterdir())

    wait_until(have_dispersed, "the supervisor's threads may run anywhere")


def why_it_ends(sbx, sandbox):
    wait_until(lambda: not sbx.json("list")["sandboxes"], "the sandbox has ended")
    return sbx.audit(sandbox)[-1]["reason"]


def test_a_kept_job_ends_when_its_supervisor_is_terminated(job, sbx):
    sandbox = job.json("--keep", "true")["sandbox"]
    os.kill(sbx.audit(sandbox)[0]["supervisor_pid"], signal.SIGTERM)
    assert why_it_ends(sbx, sandbox) == "its supervisor was told to terminate"


def test_a_kept_job_ends_when_its_guest_dies(job, sbx):
    sandbox = job.json("--keep", "true")["sandbox"]
    (guest,) = (pid for pid, line in descendants().items() if line.startswith("/run/sbx/"))
    os.kill(guest, signal.SIGKILL)
    assert "the guest" in why_it_ends(sbx, sandbox)


def test_the_root_is_read_only_with_the_hosts_small_files_in_it(anyone):
    script = """cat /etc/debian_version
        for path in /new /etc/new /dev/new /etc/debian_version /etc/passwd; do
            (echo x >$path) 2>&1 | grep -c Read-only
        done"""
    result = Jobs(anyone).json(script)
    assert result["stdout"] == Path("/etc/debian_version").read_text() + "1\n" * 5


def test_nothing_is_injected_over_a_folder(job):
    assert "Is a directory" in job("--inject", "file.txt:/tmp", "true", status=125).stderr


def test_link_local_addresses_are_shut_out_before_the_command_starts(anyone):
    (route,) = [row.split() for row in Jobs(anyone)("cat /proc/net/route").stdout.splitlines()[1:]]
    reject = 0x200
    assert (route[1], route[7], int(route[3], 16) & reject) == ("0000FEA9", "0000FFFF", reject)


def peak_kilobytes(pid):
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1])
    return 0


def test_200_mb_stream_intact_in_bounded_memory(job):
    block = random.Random(2).randbytes(1_000_000)
    (job.folder / "block").write_bytes(block)
    script = "cat " + "block " * 200 + "; read the_end"
    expected, received = hashlib.sha1(), hashlib.sha1()
    with job.spawn(script, env={"ASAN_OPTIONS": "quarantine_size_mb=1"}) as process:
        time.sleep(0.5)  # a reader that lags, so that only flow control can keep memory down
        for _ in range(200):
            expected.update(block)
            received.update(process.stdout.read(len(block)))
        peaks = {line: peak_kilobytes(pid) for pid, line in descendants().items() if "sbx" in line}
        assert process.communicate(b"\n")[0] == b""
    assert (process.returncode, received.digest()) == (0, expected.digest())
    assert len(peaks) >= 3 and max(peaks.values()) < 50_000, peaks


def test_60_parallel_jobs_on_one_workspace_each_see_only_their_own_writes(job):
    before = fingerprint(job.folder)
    script = "echo $N >> file.txt; echo ready; read go; cat file.txt"
    processes = [job.spawn("--env", f"N={number}", script) for number in range(60)]
    assert [process.stdout.readline() for process in processes] == [b"ready\n"] * 60
    for number, process in enumerate(processes):
        with process:
            assert process.communicate(b"\n", PATIENCE)[0] == f"original\n{number}\n".encode()
        assert process.returncode == 0
    assert fingerprint(job.folder) == before


@pytest.mark.parametrize("victim", ["client", "supervisor too"])
def test_200_launches_killed_early_leave_nothing(job, sbx, victim):
    before, running = fingerprint(job.folder), set(descendants())
    chance = random.Random(3)
    script = "echo damage > file.txt; setsid sleep 600 & sleep 600"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for _ in range(200 if victim == "client" else 30):
        with job.spawn(script, **quiet) as process:
            time.sleep(chance.uniform(0, 0.015))
            for pid, line in descendants().items() if victim != "client" else ():
                if pid not in running and line.endswith("__supervise "):
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            process.kill()
    wait_until(lambda: not set(descendants()) - running, "every process has gone")
    assert fingerprint(job.folder) == before
    assert sbx.json("list")["sandboxes"] == []


def test_a_job_under_the_sanitizers(job, sbx):
    sbx.program = BUILD / "sanitized/bin/sbx"
    write(
        sbx.folder, {".gitconfig": "[user]\nname = A\n", "tool/bin/node": "#!/bin/sh\necho ran\n"}
    )
    flags = ["--deny", "file.txt", "--pids", "50", "--disk-mib", "9", "--inject", "../.gitconfig:a"]
    path = {"PATH": f"{sbx.folder}/tool/bin:/usr/bin:/bin"}
    result = job.json(*flags, "node; touch new; cat file.txt", env=path, status=1)
    assert (result["stdout"], len(result["changes"])) == ("ran\n", 1) and result["notes"]
