"""`sbx exec -t` in a Windows guest."""

import fcntl
import os
import re
import signal
import struct
import termios

import pytest

from apps import program
from harness import PATIENCE, read_until

CONSOLE = ("--", r"C:\console.exe")


@pytest.fixture(scope="module")
def box(box):
    box("push", program("console"), CONSOLE[1])
    return box


@pytest.mark.parametrize("status", [130, 131], ids=["Ctrl-C", "SIGQUIT"])
def test_keys_and_the_size_pass_and_the_terminal_is_restored(box, status):
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 31, 101, 0, 0))
    settings = termios.tcgetattr(theirs)
    words = ("exec", "-t", "--timeout", PATIENCE, *CONSOLE)
    with box.spawn(*words, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        assert b"\x1b[" in read_until(ours, b"<ready,31x101>")
        os.write(ours, b"you\r")
        read_until(ours, b"<you,31x101>")
        if status == 130:
            os.write(ours, b"\x03")
        else:
            process.send_signal(signal.SIGQUIT)
        assert process.wait(PATIENCE) == status
    assert termios.tcgetattr(theirs) == settings
    os.close(ours)
    os.close(theirs)


def test_piped_input_reaches_it_to_the_end(box):
    shown = box("exec", "-t", *CONSOLE, stdin=b"a\rb\r\nc\n", status=4).stdout
    assert re.findall(r"<(\w*),24x80>", shown) == ["ready", "a", "b", "c"]


def test_a_value_that_it_wraps_is_never_stored(box, sbx):
    value = "hunter2" * 20
    words = ("-t", "--cmd", "echo %TOKEN%")
    assert "hunter2" in box("exec", "--env", f"TOKEN={value}", *words).stdout
    assert "hunter2" not in box("log", "--json").stdout
    project = sbx.folder / "project"
    project.mkdir()
    job = ("job", "--backend", "wine", "--secret", "TOKEN", *words)
    why = sbx.error(*job, cwd=project, env={"TOKEN": value}, status=125, code="unsupported")
    assert "without -t" in why


def test_without_asking_there_is_none(box):
    assert box("exec", *CONSOLE, status=1).stdout == ""


def test_a_shell_line_and_a_time_out(box):
    assert "Windows_NT" in box.json("exec", "-t", "--cmd", "echo %OS%")["stdout"]
    assert "in a test it has none" in box("export-test").stdout
    box("exec", "-t", "--timeout", "1", "--cmd", "for /l %i in (1,0,2) do @rem", status=124)
