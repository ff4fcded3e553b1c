"""Bad input gets a message that names the cause, before anything boots."""

import os
import re
from pathlib import Path

import pytest

from apps import FAULTS, folder_of, program
from harness import FOREIGN, HELLO


def refusal(sbx, *words, status=2, code="invalid_request"):
    message = sbx.error(*words, status=status, code=code)
    assert not sbx.home.exists(), "something booted"
    return message


@pytest.fixture(params=["run", "deps"])
def command(request):
    return request.param


def test_a_missing_file(sbx, command):
    assert "absent.exe" in refusal(sbx, command, "absent.exe", status=1, code="not_found")


@pytest.mark.parametrize(
    "contents, cause",
    [
        (lambda: b"", "empty"),
        (lambda: b"MZ", "cut short|truncated"),
        (lambda: HELLO.read_bytes()[:200], "cut short|truncated"),
        (lambda: HELLO.read_bytes()[:-2000], "cut short|truncated"),
        (lambda: b"<html>Not found</html>" * 20, "not a Windows program"),
        (lambda: Path("/bin/true").read_bytes(), "Linux"),
        (lambda: program("middle", 64, "dll").read_bytes(), "DLL"),
    ],
    ids=["empty", "two bytes", "headers cut", "end cut", "text", "ELF", "DLL"],
)
def test_a_file_that_is_no_program(sbx, tmp_path, command, contents, cause):
    (tmp_path / "app.exe").write_bytes(contents())
    message = refusal(sbx, command, "app.exe")
    assert "app.exe" in message and re.search(cause, message)


def test_an_arm64_program(sbx):
    assert "ARM64" in refusal(sbx, "run", FOREIGN / "7za/arm64/7za.exe")


def test_a_pipe_is_not_waited_on(sbx, tmp_path, command):
    os.mkfifo(tmp_path / "app.exe")
    assert "neither a file nor a folder" in refusal(sbx, command, "app.exe")


def test_a_folder_with_no_program(sbx, tmp_path, command):
    assert "no .exe" in refusal(sbx, command, folder_of(tmp_path / "app", {"a.txt": b""}))


def test_a_folder_with_several(sbx, tmp_path, command):
    app = folder_of(tmp_path / "app", {"one.exe": HELLO, "TWO.EXE": FAULTS})
    message = refusal(sbx, command, app)
    assert all(words in message for words in ("several", "one.exe", "TWO.EXE", "--exe"))
    message = refusal(sbx, command, app, "--exe", "three", status=1, code="not_found")
    assert "three" in message and "one.exe" in message
    refusal(sbx, command, app, "--exe", "../app/one.exe", status=1, code="not_found")
    assert "is a file" in refusal(sbx, command, app / "one.exe", "--exe", "one")


@pytest.mark.parametrize(
    "target, cause",
    [("../outside.txt", "leaves the folder"), ("..", "leaves"), ("no", "nowhere"), (".", "back")],
)
def test_a_bad_link(sbx, tmp_path, target, cause):
    folder_of(tmp_path, {"outside.txt": b"private", "app/a.exe": HELLO})
    (tmp_path / "app/link").symlink_to(target)
    message = refusal(sbx, "run", "app")
    assert "app/link" in message and cause in message


@pytest.mark.parametrize("name", ["A.EXE", "nul.txt", "what?", "dot.", os.fsdecode(b"\xff")])
def test_a_name_that_windows_cannot_hold(sbx, tmp_path, name):
    app = folder_of(tmp_path / "app", {"a.exe": HELLO, name: b""})
    assert "rename" in refusal(sbx, "run", app)


@pytest.mark.parametrize("name", ["setup.exe", "setup.msi", "setup.zip"])
def test_an_installer_that_is_none(sbx, tmp_path, name):
    assert name in refusal(sbx, "run", HELLO, "--provision", name, status=1, code="not_found")
    (tmp_path / name).write_text("words" * 50)
    assert name in refusal(sbx, "run", HELLO, "--provision", name)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--wait", "soon"], "--wait"),
        (["--timeout", "-1"], "--timeout"),
        (["--network", "of"], "did you mean off"),
        (["--offline", "--network", "on"], "contradicts"),
        (["--allow", "example.org"], "allowlist"),
        (["--network", "restricted", "--allow", "http://a.test/"], "not a URL"),
        (["--collect", ""], "--collect"),
        (["--args"], "needs a value"),
        (["--args", os.fsdecode(b"\xff")], "UTF-8"),
        (["second.exe"], "did not expect"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_option(sbx, words, cause):
    assert cause in refusal(sbx, "run", HELLO, *words)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--memory", "512"], "memory"),
        (["--provider", "wsb"], "windows-sandbox"),
    ],
)
def test_what_cannot_be_enforced_is_refused(sbx, words, cause):
    assert cause in refusal(sbx, "start", *words, status=125, code="unsupported")
