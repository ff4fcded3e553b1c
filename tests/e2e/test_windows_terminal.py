"""`sbx exec -t` in a Windows guest."""

import fcntl
import os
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


def test_keys_and_the_size_pass_ctrl_c_is_no_success_and_the_terminal_is_restored(box):
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 31, 101, 0, 0))
    settings = termios.tcgetattr(theirs)
    words = ("exec", "-t", "--timeout", PATIENCE, *CONSOLE)
    with box.spawn(*words, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        assert b"\x1b[" in read_until(ours, b"<ready,31x101>")
        os.write(ours, b"you\r")
        read_until(ours, b"<you,31x101>")
        os.write(ours, b"\x03")
        assert process.wait(PATIENCE) == 130
    assert termios.tcgetattr(theirs) == settings
    os.close(ours)
    os.close(theirs)


def test_piped_input_reaches_it_to_the_end(box):
    assert "<abc,24x80>" in box("exec", "-t", *CONSOLE, stdin=b"abc\r", status=4).stdout


def test_without_asking_there_is_none(box):
    assert box("exec", *CONSOLE, status=1).stdout == ""


def test_a_shell_line_and_a_time_out(box):
    assert "Windows_NT" in box.json("exec", "-t", "--cmd", "echo %OS%")["stdout"]
    box("exec", "-t", "--timeout", "1", "--cmd", "for /l %i in (1,0,2) do @rem", status=124)
