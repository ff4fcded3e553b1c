"""`sbx run --test` and `sbx export-test`."""

import shlex
from pathlib import Path

import pytest

from apps import CMD_OBEYS_CONDITIONS, FAULTS, both_widths, folder_of, judge
from harness import HELLO, ROOT

SAMPLE_TEST = ROOT / "samples/hello/greet.sbx"
GREETING = """# any script
ui set --id 101 --value "Zoë ""Z"" 世界 C:\\new"

  ui click --name Greet
ui expect --id 103 --value "Hello, Zoë ""Z"" 世界 C:\\new!"
"""
SAVED_AS = [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")]


def write(sbx, name, text, encoding="utf-8", newline="\n"):
    path = sbx.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    return path


def lines_run(result):
    return [step["line"] for step in result["steps"] if "line" in step]


@both_widths
def test_the_sample_passes_its_test(sbx, bits):
    app = HELLO.with_stem("hello32") if bits == 32 else HELLO
    # With a test, the run does not sit out --wait.
    result = judge(sbx, app, "--test", SAMPLE_TEST, "--wait", "1h", verdict="pass", cause="test")
    assert lines_run(result) == [2, 3, 4]
    assert all(Path(step["screenshot"]).exists() for step in result["steps"] if "line" in step)


@pytest.mark.parametrize("encoding, newline", SAVED_AS)
def test_files_as_people_save_them(sbx, encoding, newline):
    test = write(sbx, "GREET.SBX", GREETING, encoding, newline)
    assert lines_run(judge(sbx, HELLO, "--test", test, verdict="pass", cause="test")) == [2, 4, 5]


def test_the_first_failing_line_fails_the_test(sbx):
    text = "ui click --name Greet\nui expect --id 103 --value Goodbye --timeout 1\nexec ver\n"
    result = judge(sbx, HELLO, "--test", write(sbx, "t.sbx", text), verdict="fail", cause="test")
    assert "line 2" in result["reason"] and "Hello, stranger!" in result["reason"]
    assert (result["failed_line"], lines_run(result)) == (2, [1, 2])
    (failed,) = [step for step in result["steps"] if "error" in step]
    assert Path(failed["screenshot"]).exists()
    assert 'Button "Greet" #102' in result["control_tree"]


def test_a_failing_command_fails_its_line(sbx):
    text = 'exec --cmd if not exist "C:\\Program Files" exit 5\nexec echo why & exit 7\n'
    result = judge(sbx, HELLO, "--test", write(sbx, "t.sbx", text), verdict="fail", cause="test")
    assert "line 2" in result["reason"] and "code 7" in result["reason"]
    assert "why" in result["steps"][-2]["output"]


@pytest.mark.parametrize(
    "line, words",
    [
        ("iu click --name Greet", "did you mean ui"),
        ("ui clikc --name Greet", "did you mean click"),
        ("ui click --nmae Greet", "did you mean --name"),
        ("ui set --name Name", "--value"),
        ('ui click --name "Greet', "not closed"),
        ("ui wait --name Greet --timeout soon", "duration"),
        ("type --keys {ENTRE}", "ENTER"),
        ("push absent.txt", "there is no"),
        ("stop", "a test file cannot use"),
        ("run hello.exe", "a test file cannot use"),
        ("shot --sandbox other", "a test file cannot use --sandbox"),
        ("push ..\\secret.txt", "its own folder"),
        ("push link.txt", "its own folder"),
    ],
)
def test_a_bad_line_is_reported_before_anything_boots(sbx, line, words):
    secret = write(sbx, "secret.txt", "secret")
    test = write(sbx, "tests/t.sbx", f"# first\n\nshot\n{line}\n")
    (test.parent / "link.txt").symlink_to(secret)
    message = sbx.error("run", HELLO, "--test", test, status=2, code="invalid_request")
    assert "t.sbx: line 4" in message and words in message
    assert not list(sbx.home.glob("runs/*"))


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("t.sbx", "# only a comment\n", "no commands"),
        ("t.cmd", "\n", "no commands"),
        ("t.txt", "shot\n", ".sbx, .ps1 or .cmd"),
        ("t.sbx", "shot\n" * 300000, "limit"),
    ],
    ids=["comments", "blank", "extension", "huge"],
)
def test_a_file_that_is_no_test(sbx, name, text, words):
    test = write(sbx, name, text)
    assert words in sbx.error("run", HELLO, "--test", test, status=2, code="invalid_request")


def test_files_beside_the_test_go_in_and_come_out(sbx):
    folder_of(sbx.folder / "tests", {"data/in put.txt": b"payload"})
    text = 'push "data\\in put.txt" C:\\work\\\npull "C:\\work\\in put.txt" back.txt\n'
    test = write(sbx, "tests/t.sbx", text)
    result = judge(sbx, HELLO, "--test", test, verdict="pass", cause="test")
    assert (Path(result["report"]).parent / "files/back.txt").read_bytes() == b"payload"


@pytest.mark.parametrize(
    "name, text",
    [
        ("t.sbx", "ui wait --name Never --timeout 1h\n"),
        ("t.cmd", ":again\nping -n 2 127.0.0.1 >nul\ngoto again\n"),
    ],
)
def test_an_app_that_crashes_during_a_test_fails_for_the_crash(sbx, name, text):
    words = [FAULTS, "--no-console", "--args", "window pump 3000 crash", "--timeout", "1h"]
    result = judge(sbx, *words, "--test", write(sbx, name, text), verdict="fail", cause="crash")
    assert result["crashes"][0]["code"] == "0xC0000005"


def test_a_crash_of_what_the_test_launched_counts(sbx):
    text = "launch C:\\apps\\hello.exe --args --crash\nexec ping -n 4 127.0.0.1\n"
    judge(sbx, HELLO, "--test", write(sbx, "t.sbx", text), verdict="fail", cause="crash")


def test_a_test_cannot_pass_without_running(sbx):
    words = [FAULTS, "--no-console", "--args", "exit 0", "--test", write(sbx, "t.sbx", "shot\n")]
    result = judge(sbx, *words, verdict="fail", cause="early_exit")
    assert "t.sbx did not run." in result["notes"]


def test_the_app_may_close_during_its_test(sbx):
    text = "type --keys %{F4}\nui wait --window Hello --gone\n"
    judge(sbx, HELLO, "--test", write(sbx, "t.sbx", text), verdict="pass", cause="test")


@pytest.mark.parametrize("name, text", [("t.sbx", "exec tasklist\n"), ("t.cmd", "tasklist\nver\n")])
def test_a_stub_cannot_make_a_test_pass(sbx, name, text):
    test = write(sbx, name, text)
    judge(sbx, HELLO, "--test", test, verdict="inconclusive", cause="backend_limit")


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), *SAVED_AS[:2]])
def test_a_cmd_test_gets_its_variables_and_returns_files(sbx, encoding, newline):
    text = '@echo off\necho %SBX_APP_PID% %SBX_APP_DIR%>"%SBX_OUT%\\für 日本.txt"\n'
    test = write(sbx, "Smoke Test.CMD", text, encoding, newline)
    result = judge(sbx, HELLO, "--test", test, verdict="pass", cause="test")
    (returned,) = map(Path, result["files"])
    assert returned.name == "für 日本.txt"
    assert returned.read_text().split() == [str(result["process"]["pid"]), "C:\\apps"]


def test_a_cmd_test_fails_by_its_exit_code_or_its_time(sbx):
    test = write(sbx, "t.cmd", "@echo the reason\nexit /b 4\n")
    summary = sbx("run", HELLO, "--test", test, status=1).stdout
    assert "code 4" in summary and "the reason" in summary
    test = write(sbx, "slow.cmd", "ping -n 600 127.0.0.1\n")
    result = judge(sbx, HELLO, "--test", test, "--timeout", 10, verdict="fail", cause="test")
    assert "timed out" in result["reason"]


def test_exploring_once_leaves_a_test_that_replays(sbx):
    folder_of(sbx.folder, {"my app/hello.exe": HELLO, "data.txt": b"data"})
    sbx("start")
    sbx("push", "my app")
    pid = sbx.json("launch", "C:\\apps\\my app\\hello.exe")["pid"]
    sbx("push", "data.txt", "C:\\in\\")
    box = sbx.json("ui", "focus", "--id", 101, "--pid", pid)["ref"]
    sbx("ui", "set", "--ref", box, "--value", 'Ada "L"')
    sbx("type", "--keys", "{END}")
    sbx("type", "--", "-ü")
    sbx("ui", "click", "--name", "Nothing", "--timeout", 0, status=1)
    sbx("ui", "click", "--name", "Gre")
    assert sbx.json("ui", "read", "--id", 103)["name"] == 'Hello, Ada "L"-ü!'
    sbx("exec", "--env", "TOKEN=hunter2", 'if not exist "C:\\in\\data.txt" exit 1')
    sandbox = sbx.json("stop")["sandbox"]

    exported = sbx.json("export-test", "greet.sbx", "--sandbox", sandbox)
    text = (sbx.folder / "greet.sbx").read_text()
    assert exported["steps"] == 8 and "ui expect --id 103" in text
    assert not any(word in text for word in ("--ref", "--pid", "Nothing", "launch", "hunter2"))
    assert sbx(*shlex.split(exported["replay"])[1:]).stdout.startswith("PASS")

    sbx.error("export-test", "greet.sbx", "--sandbox", sandbox, status=1, code="conflict")
    write(
        sbx,
        "greet.sbx",
        text.replace("Hello, Ada", "Goodbye, Ada").replace("expect", "expect --timeout 1"),
    )
    sbx(*shlex.split(exported["replay"])[1:], status=1)


def test_a_shell_line_that_starts_with_a_dash_is_exported(sbx, connect):
    sbx("start")
    connect()("exec", command="-absent & exit 0")
    assert 'exec --shell -- "-absent & exit 0"' in sbx("export-test").stdout


def test_a_kept_run_exports_too(sbx):
    sbx("run", HELLO, "--wait", 0, "--keep")
    assert "nothing has been done" in sbx.error("export-test", status=1, code="not_found")
    sbx("ui", "click", "--name", "Greet")
    printed = sbx("export-test").stdout
    assert f"sbx run {HELLO}" in printed and "checks no outcome" in printed
    judge(sbx, HELLO, "--test", write(sbx, "t.sbx", printed), verdict="pass", cause="test")


@pytest.mark.parametrize(
    "name, text, on_windows",
    [
        ("t.cmd", "rem first\ncmd /c exit 5 && exit /b 0\nexit /b 1\n", "fail"),
        ("t.sbx", "exec cmd /c exit 0 || exit 1\n", "pass"),
    ],
)
def test_conditions_are_obeyed_or_inconclusive(sbx, name, text, on_windows):
    test = write(sbx, name, text)
    if CMD_OBEYS_CONDITIONS:
        judge(sbx, HELLO, "--test", test, verdict=on_windows, cause="test")
        return
    result = judge(sbx, HELLO, "--test", test, verdict="inconclusive", cause="backend_limit")
    assert "&& or ||" in result["reason"] and ("line 2" in result["reason"]) == (name == "t.cmd")


def test_a_condition_is_found_past_a_nul(sbx):
    sbx("start")
    sbx("push", write(sbx, "t.cmd", "@exit 3\nrem \0\na && b\n"), "C:\\t.cmd")
    done = sbx("exec", "C:\\t.cmd", status=3 if CMD_OBEYS_CONDITIONS else 125)
    assert CMD_OBEYS_CONDITIONS or "line 3" in done.stderr


def test_what_only_looks_like_a_condition_runs(sbx):
    test = write(sbx, "t.cmd", '@rem a && b\n:: a || b\necho "a && b" c ^&^& d\n')
    judge(sbx, HELLO, "--test", test, verdict="pass", cause="test")
