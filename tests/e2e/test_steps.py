"""Working in a running sandbox, one command at a time."""

import random
import re
import signal
from pathlib import Path

import pytest
from PIL import Image

from apps import FAULTS, REDISTRIBUTABLE, folder_of, program
from harness import HELLO, descendants, kill_in_guest, wait_until

GUEST_FAULTS = r"C:\apps\faults.exe"
NOISE = random.Random(2).randbytes(20 << 20)


@pytest.fixture(scope="module", autouse=True)
def programs(box):
    for path in (FAULTS, HELLO, program("needs_runtime"), program("needs_windows_function")):
        assert box.json("push", path)["path"] == rf"C:\apps\{path.name}"


def faults(steps):
    return ["--", GUEST_FAULTS, *steps.split()]


def running(marker):
    return [line for line in descendants().values() if marker in line and "sbx exec" not in line]


def test_exec_streams_both_ways(box):
    with box.spawn("exec", *faults("complain ready cat")) as process:
        assert process.stderr.readline() == b"ready\n"
        for line in (b"one\n", b"two\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == line
        assert process.communicate() == (b"", b"") and process.returncode == 0


def test_exec_is_binary_clean(box):
    assert box("exec", *faults("cat"), stdin=NOISE, binary=True).stdout == NOISE
    assert box("exec", GUEST_FAULTS, "cat", stdin=NOISE, binary=True).stdout == NOISE


def test_exec_does_not_wait_for_input_that_nobody_reads(box):
    assert box("exec", *faults("say done"), stdin=NOISE).stdout == "done\n"
    with box.spawn("exec", "exit 4") as process:
        assert process.wait(60) == 4


def test_exec_passes_an_argument_vector_unchanged(box):
    words = ["", "two words", 'a"b', "end\\", '\\"', "%PATH%", "a&b", "--json", "日本"]
    assert box("exec", *faults("arguments"), *words).stdout.splitlines() == words


@pytest.mark.parametrize("flags", [[], ["--shell", "--"], ["--cmd", "--"], ["--env", "PATH=x"]])
def test_the_shell_speaks_utf8(box, flags):
    assert box("exec", *flags, "echo", "héllo", "日本&echo", "b").stdout == "héllo 日本\r\nb\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp437", "cp1252"])
def test_output_in_a_result_is_text(box, encoding):
    text = "Größe: café"
    assert box.json("exec", *faults("cat"), stdin=text.encode(encoding))["stdout"] == text


@pytest.mark.parametrize(
    "words, status, note",
    [
        (["exit 7"], 7, ""),
        (faults("exit 255"), 255, ""),
        (faults("exit 256"), 255, ""),
        (faults("crash"), 255, "crashed: access violation"),
        (faults("overflow"), 255, "crashed: stack overflow"),
        (["--no-debugger", *faults("overflow")], 255, "crashed: stack overflow"),
        (faults("child crash"), 0, "crashed: access violation"),
        (["--", r"C:\apps\needs_runtime.exe"], 255, REDISTRIBUTABLE),
        (["--", r"C:\windows\win.ini"], 126, "win.ini"),
        (["powershell -c exit 1"], 126, "stub"),
        (["echo a | icacls b"], 126, "stub"),
        (["--", "absent.exe"], 127, "absent.exe"),
        (["absent"], 127, "absent"),
        (["--cwd", r"C:\absent", "cd"], 125, "no folder"),
        (["--env", "NAME", "cd"], 125, "NAME=VALUE"),
        (["--tmeout", "1", "cd"], 125, "did you mean --timeout"),
        (["x" * 40000], 125, "limit"),
        ([], 125, "give either"),
    ],
)
def test_exec_statuses(box, words, status, note):
    run = box("exec", *words, status=status)
    assert note in run.stderr and run.stdout == ""


def test_exec_as_json(box):
    result = box.json("exec", *faults("say out complain err exit 300"), status=255)
    expected = {"exit_code": 300, "signal": None, "timed_out": False, "truncated": False}
    assert result.items() >= {**expected, "stdout": "out\n", "stderr": "err\n"}.items()
    assert "risk" in result


def test_long_output_is_cut_in_json_and_whole_in_a_file(box):
    text = "".join(f"{number}日本語\n" for number in range(400_000))
    result = box.json("exec", *faults("cat"), stdin=text.encode())
    head, count, tail = re.split(r"\n\[(\d+) bytes left out\]\n", result["stdout"])
    assert result["truncated"] and text.startswith(head) and text.endswith(tail)
    assert len((head + tail).encode()) + int(count) == len(text.encode())
    assert Path(result["stdout_file"]).read_text() == text


@pytest.mark.parametrize("flags", [[], ["--no-debugger"]])
def test_a_time_out_ends_the_tree(box, flags):
    steps = [
        GUEST_FAULTS,
        "break-away say timed-tree hang &",
        GUEST_FAULTS,
        "child hang timed-tree",
    ]
    result = box.json("exec", *flags, "--timeout", "2", *steps, status=124)
    assert result["timed_out"] and result["exit_code"] is None
    wait_until(lambda: not running("timed-tree"), "the children have gone")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=str)
def test_a_command_ends_with_its_client(box, how):
    with box.spawn("exec", *faults("child say orphan hang")) as process:
        assert process.stdout.readline() == b"orphan\n" and running("say orphan")
        process.send_signal(how)
        assert process.wait(60) == (130 if how == signal.SIGINT else -how)
    wait_until(lambda: not running("say orphan"), "the command has gone")


def test_a_command_that_linux_kills_has_that_signals_status(box):
    with box.spawn("exec", *faults("say victim hang")) as process:
        assert process.stdout.readline() == b"victim\n"
        kill_in_guest("say victim")
        assert process.wait(60) == 128 + signal.SIGKILL
    assert "killed: faults.exe" in box("errors").stdout
    box("exec", *faults("say unharmed"))


def test_a_closed_pipe_ends_the_command_quietly(box):
    with open("/dev/zero", "rb") as zeros, box.spawn(
        "exec", *faults("cat"), stdin=zeros
    ) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 128 + signal.SIGPIPE)
    wait_until(lambda: not running("faults.exe cat"), "the command has gone")


def test_a_background_child_neither_holds_exec_up_nor_dies(box):
    assert box("exec", *faults("say parent hand-over hang background")).stdout == "parent\n"
    assert running("hang background")


def test_env_and_cwd_apply_and_values_are_not_logged(box):
    flags = ["--env", "TOKEN=hunter2=é", "--cwd", r"C:\windows"]
    run = box("exec", *flags, "echo %TOKEN%&cd", env={"SBX_DEBUG": "trace"})
    assert run.stdout == "hunter2=é\r\nC:\\windows\r\n"
    log = str(box.audit(box.sandbox))
    assert "TOKEN" in log and "hunter2" not in log + run.stderr
    assert "hunter2" not in box("exec", "set").stdout


def test_escape_sequences_reach_a_pipe_but_not_a_terminal(box):
    words = ["exec", *faults("say"), "\x1b]0;title\x07日本"]
    assert box(*words).stdout == "\x1b]0;title\x07日本\n"
    shown = box.on_terminal(*words)
    assert "]0;title" in shown and "日本" in shown and not set(shown) & set("\x1b\x07")


def test_launch_proc_windows_and_shot(box):
    launched = box.json("launch", r"C:\apps\hello.exe")
    pid = launched["pid"]
    assert launched["running"] and launched["exit_code"] is None
    wait_until(lambda: box.json("proc", pid)["window"] == "Hello", "its window shows")
    (window,) = [window for window in box.json("windows")["windows"] if window["pid"] == pid]
    assert f'"Hello", pid {pid}' in box("windows").stdout

    size = (window["bounds"]["width"], window["bounds"]["height"])
    for flags, expected in (
        ([], (1280, 800)),
        (["--window", "hell"], size),
        (["--pid", pid], size),
    ):
        with Image.open(box("shot", *flags).stdout.strip()) as picture:
            assert picture.size == expected
    assert "Hello" in box.error("shot", "--window", "Absent", status=1, code="not_found")


def test_proc_tells_how_a_program_ended(box):
    pid = box.json("launch", GUEST_FAULTS, "--args", "say bye exit 6")["pid"]
    wait_until(lambda: not box.json("proc", pid)["running"], "it has exited")
    assert box.json("proc", pid).items() >= {"exit_code": 6, "stdout": "bye\n"}.items()

    pid = box.json("launch", GUEST_FAULTS, "--no-debugger", "--args", "overflow")["pid"]
    wait_until(lambda: not box.json("proc", pid)["running"], "it has exited")
    assert "stack overflow" in box("proc", pid).stdout


def test_what_is_not_there_is_status_1(box):
    assert "999999" in box.error("proc", 999999, status=1, code="not_found")
    assert "absent.exe" in box.error("launch", "absent.exe", status=1, code="not_found")
    assert "absent" in box.error("push", "absent", status=1, code="not_found")
    assert "absent" in box.error("pull", r"C:\absent", status=1, code="not_found")


def test_errors_lists_each_kind_once(sbx):
    sbx("start")
    assert "No crash" in sbx("errors").stdout
    for name in ("faults", "needs_runtime", "needs_windows_function"):
        sbx("push", program(name))
    for name in ("needs_runtime", "needs_windows_function"):
        sbx("exec", "--", rf"C:\apps\{name}.exe", status=255)
    sbx("exec", "--no-debugger", *faults("raise 0xE0001234"), status=255)
    sbx("launch", GUEST_FAULTS, "--args", "window hang")
    wait_until(lambda: sbx.json("windows")["windows"], "its window shows")

    errors = sbx.json("errors")
    assert [crash["code"] for crash in errors["crashes"]] == ["0x80000100", "0xE0001234"]
    assert [dll["provided_by"] for dll in errors["missing"]] == [REDISTRIBUTABLE]
    assert len(errors["unsupported"]) == 1
    assert [window["title"] for window in errors["hung"]] == ["Faults"]
    assert Path(sbx.json("shot")["path"]).exists(), "a hung window blocks nothing"


def contents_of(folder):
    paths = Path(folder).rglob("*")
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


def test_a_folder_comes_back_as_it_went(box, tmp_path):
    folder = folder_of(tmp_path / "día 1", {"noise": NOISE, "a b/日本.txt": b"\r\n", "zero": b""})
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("a b/日本.txt")
    assert box.json("push", folder)["path"] == r"C:\apps\día 1"
    pulled = box.json("pull", "C:/apps/día 1/")
    assert pulled["path"] == f"{box.home}/runs/{box.sandbox}/out/files/día 1"
    assert contents_of(pulled["path"]) == contents_of(folder)


def test_push_replaces_and_pull_keeps_the_earlier_copy(box, tmp_path):
    for text in (b"the first", b"second"):
        box("push", folder_of(tmp_path, {"a.txt": text}) / "a.txt", r"C:\new\folder\b.txt")
        path = Path(box.json("pull", r"C:\new\folder\b.txt", "c.txt")["path"])
    assert (path.read_text(), path.with_name("c.1.txt").read_text()) == ("second", "the first")


@pytest.mark.parametrize("name", ["../escape", "/tmp/escape", "..", "nul"])
def test_pull_stays_in_the_run_folder(box, name):
    box.error("pull", r"C:\windows\win.ini", name, status=2, code="invalid_request")


def test_the_audit_log_has_each_request_and_its_outcome(box):
    box("exec", "exit 42", status=42)
    log = [entry for entry in box.audit(box.sandbox) if not entry["event"].startswith("guest")]
    assert [entry["event"] for entry in log[:3]] == ["starting", "started", "push"]
    assert (log[-2]["request"]["line"], log[-1]["exit_code"]) == ("exit 42", 42)
    assert [entry["time"] for entry in log] == sorted(entry["time"] for entry in log)


def test_several_lines_for_cmd_are_refused(box):
    assert "first of these" in box.error(
        "exec", "echo a\nexit 3", status=125, code="invalid_request"
    )
