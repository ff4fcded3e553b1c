"""What makes Wine's boot quick cannot be told from inside the sandbox."""

import re
from pathlib import Path

import pytest
from PIL import Image

from apps import program
from harness import descendants
from hosts import in_namespaces

CONTROL_SET = r"HKLM\System\CurrentControlSet"
ZONES = r"HKLM\Software\Microsoft\Windows NT\CurrentVersion\Time Zones"
SHORTCUTS = "!sbx-boot|AutoStartDelay|DelayedAutoStart"


def registry(sbx, key, *flags):
    return sbx("exec", "--", "reg", "query", key, *flags).stdout


@pytest.mark.parametrize("has_moved", [False, True], ids=["same zone", "another zone"])
def test_the_shortcuts_are_gone_before_the_first_program(sbx, has_moved):
    base = Path(sbx.json("runtime", "prefix")["path"])
    assert len(re.findall(SHORTCUTS, (base / "system.reg").read_text())) == 4
    moved = in_namespaces("mount --bind /usr/share/zoneinfo/Asia/Kathmandu /etc/localtime")
    sbx("start", prefix=moved if has_moved else ())

    # Each program writes down the zone that it finds, so a wrong one would show as a change.
    sbx("snapshot", "before")
    zone = registry(sbx, rf"{CONTROL_SET}\Control\TimeZoneInformation")
    sbx("snapshot", "after")
    assert sbx.json("diff", "before", "after")["changes"] == []
    assert "Nepal" in zone or not has_moved

    left = zone + registry(sbx, ZONES) + registry(sbx, rf"{CONTROL_SET}\Control")
    for driver in "MountMgr", "nsiproxy":
        left += registry(sbx, rf"{CONTROL_SET}\Services\{driver}")
        assert "RUNNING" in sbx("exec", f"sc query {driver}").stdout
    assert "Greenwich" in left and not re.search(SHORTCUTS, left)


def test_the_server_that_starts_first_is_the_only_one_and_leaves_no_variable(sbx):
    supervisor = sbx.json("start")["supervisor_pid"]
    variables = sbx("exec", "set").stdout
    assert "WINEPREFIX=" in variables and not re.search("^SBX_(WINE|START)", variables, re.M)
    commands = [line.split() for line in descendants(supervisor).values() if line.strip()]
    assert [words[1:] for words in commands if "wineserver" in words[0]] == [["--persistent"]]


def test_the_server_may_open_more_files_than_a_login_usually_allows(sbx):
    supervisor = sbx.json("start", prefix=["prlimit", "--nofile=1024:4096"])["supervisor_pid"]
    (server,) = (pid for pid, line in descendants(supervisor).items() if "--persistent" in line)
    assert re.search(r"open files +4096 +4096", Path(f"/proc/{server}/limits").read_text())


def test_the_first_program_finds_the_drivers_running(sbx):
    result = sbx.json("run", r"C:\windows\system32\ipconfig.exe")
    assert "127.0.0.1" in result["process"]["stdout"]


def test_the_screen_is_as_announced_and_its_picture_is_that_of_its_windows(sbx):
    screen = sbx.json("start")["resources"]["screen"]
    sbx("push", program("faultsw"))
    pid = sbx.json("launch", r"C:\apps\faultsw.exe", "--args", "window pump 60000")["pid"]
    sbx("ui", "tree")
    window = sbx.json("shot", "--pid", pid)
    whole = Image.open(sbx.json("shot")["path"])
    assert whole.size == (screen["width"], screen["height"])
    x, y, width, height = (window["bounds"][key] for key in ("x", "y", "width", "height"))
    part = whole.crop((x, y, x + width, y + height))
    assert len(set(part.tobytes())) > 10
    assert part.tobytes() == Image.open(window["path"]).tobytes()
