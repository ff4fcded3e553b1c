"""What a guest can see of the host, for root and for an ordinary user."""

import socket
import stat
from pathlib import Path

import pytest

from apps import judge
from harness import descendants

FAULTS = r"C:\apps\faults.exe"
SECRET = "only-the-host-knows"


@pytest.fixture
def inside(anyone, user):
    """A running sandbox, started with a secret in the environment."""
    anyone.status = anyone.json("start", env={"MY_TOKEN": SECRET, "DISPLAY": f"{SECRET}:0"})
    anyone("push", user.faults)
    return anyone


def read_linux_file(sbx, path, status=0):
    return sbx("exec", "--", FAULTS, "read", rf"\\?\unix{path}".replace("/", "\\"), status=status)


def test_the_hosts_files_and_environment_are_out_of_sight(inside):
    (inside.folder / "private.txt").write_text(SECRET)
    assert read_linux_file(inside, "/etc/passwd").stdout.startswith("user:")
    audit = f"{inside.status['folder']}/audit.jsonl"
    for path in (inside.folder / "private.txt", audit, inside.program, "/etc/os-release"):
        assert Path(path).exists() and read_linux_file(inside, path, None).returncode in (2, 3)
    inside("exec", r"if exist Z:\ exit 1")

    variables = inside("exec", "set", env={"MY_TOKEN": SECRET}).stdout
    assert "windir=" in variables
    assert SECRET not in variables and str(inside.folder) not in variables
    inside("exec", r"echo x>C:\sbx\new.txt", status=None)
    assert not list(inside.program.parent.parent.glob("lib/**/new.txt"))


def test_the_hosts_loopback_is_out_of_reach(inside):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        run = inside("exec", "--timeout", 60, "--", FAULTS, "connect", "127.0.0.1", port, status=1)
    assert run.stdout == "error 10061\n"  # refused, by the sandbox's own loopback


def test_every_process_inside_is_confined(inside):
    supervisor = inside.status["supervisor_pid"]
    processes = descendants(supervisor)
    guests = [pid for pid, line in processes.items() if line.startswith(("C:", "Xvfb", "/usr/lib"))]
    assert len(guests) >= 4
    for pid in guests:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        status = {key: value.split() for key, _, value in (line.partition(":") for line in lines)}
        assert (status["Seccomp"], status["NoNewPrivs"]) == (["2"], ["1"])
        assert int(status["CapEff"][0], 16) == int(status["CapBnd"][0], 16) == 0
        assert "0" not in status["Uid"] + status["Gid"] + status["Groups"]
        assert len(status["NSpid"]) >= 3
    for folder in (inside.home / "live", inside.home / "runs"):
        assert stat.S_IMODE((folder / inside.status["sandbox"]).stat().st_mode) == 0o700


def test_an_ordinary_user_gets_true_verdicts(sbx, user):
    user.take_over(sbx)
    assert sbx.json("doctor")["ok"]
    judge(sbx, user.faults, "--args", "child crash", verdict="fail", cause="crash")
    judge(sbx, r"C:\windows\syswow64\notepad.exe", "--wait", "0", verdict="pass", cause="window")
    line = r"/c echo changed>C:\windows\win.ini"
    words = [r"C:\windows\system32\cmd.exe", "--args", line, "--collect", r"C:\windows\win.ini"]
    assert Path(sbx.json("run", *words)["files"][0]).read_text() == "changed\n"


def test_no_heap_begins_near_the_page_that_wine_needs(sbx):
    sbx("start")
    windows = [pid for pid, line in descendants().items() if line.startswith("C:")]
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in windows]
    starts_of_heaps = [int(fields[47 - 3]) for fields in stats]
    assert len(windows) > 3 and all(starts_of_heaps)
    assert not any(0x7E000000 <= start < 0x80000000 for start in starts_of_heaps)
