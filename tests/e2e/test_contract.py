"""What every desktop backend must do: on `wine`, and with sbx.exe on the double of Windows Sandbox,
through wsb.exe and through a .wsb file; and for a Linux client, through a server of either kind."""

import hashlib
import random
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image

from apps import FAULTS, folder_of, judge, program
from conftest import sbx_that_leaves_nothing
from harness import HELLO, ROOT, Sbx, wait_until
from remoting import client_at, into_network_of, served_by_sbx_exe
from serving import Server
from windows_host import LAUNCHER, sbx_exe_that_leaves_nothing

GUEST_FAULTS = r"C:\apps\faults.exe"
NOISE = random.Random(5).randbytes(5 << 20)


@contextmanager
def on_wine(folder, request):
    for sbx in sbx_that_leaves_nothing(folder):
        sbx.backend, sbx.keeper = "wine", sbx
        yield sbx


@contextmanager
def on_the_double(folder, request):
    host = request.getfixturevalue("windows")
    for sbx in sbx_exe_that_leaves_nothing(host, folder):
        sbx.backend, sbx.keeper = "windows-sandbox", sbx
        yield sbx


@contextmanager
def by_wsb_file(folder, request):
    with on_the_double(folder, request) as sbx:
        sbx.host.install("tools/WindowsSandbox.exe")
        sbx.env["SBX_WSB"] = LAUNCHER
        yield sbx


def client_of(operator, env, prefix=()):
    client = client_at(operator.folder / "client", env, prefix)
    client.backend, client.keeper = operator.backend, Sbx(operator.folder)
    own = hashlib.sha256(b"acme").hexdigest()[:8]
    client.keeper.home = operator.home / f"server/tenant-acme-{own}"
    return client


@contextmanager
def through_a_server(folder, request):
    with on_wine(folder, request) as operator, Server(operator) as server:
        yield client_of(operator, server.client("acme").env)


@contextmanager
def through_a_windows_server(folder, request):
    with on_the_double(folder, request) as operator, served_by_sbx_exe(operator) as env:
        yield client_of(operator, env, into_network_of(operator.host))


WAYS = {
    "wine": on_wine,
    "wsb.exe": on_the_double,
    ".wsb file": by_wsb_file,
    "server": through_a_server,
    "sbx.exe serve": through_a_windows_server,
}


@pytest.fixture(scope="class", params=WAYS)
def subject(request, tmp_path_factory):
    """sbx on each backend, with nothing running. Its `keeper` has the supervisors' home."""
    with WAYS[request.param](tmp_path_factory.mktemp("contract"), request) as sbx:
        yield sbx


def faults(steps):
    return ["--", GUEST_FAULTS, *steps.split()]


def contents_of(folder):
    # Wine keeps a named stream as a file of its own.
    paths = [path for path in Path(folder).rglob("*") if ":" not in path.name]
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


class TestInOneSandbox:
    @pytest.fixture(scope="class")
    def box(self, subject):
        subject.sandbox = subject.json("start", "--name", "contract")["sandbox"]
        for path in (FAULTS, HELLO):
            subject("push", path)
        return subject

    def test_status_and_list(self, box):
        status = box.json("status", "--sandbox", "contract")
        expected = {"state": "running", "backend": box.backend, "network": "off", "address": None}
        assert status.items() >= expected.items() and status["guest"]["healthy"]
        assert status["system"].startswith("Wine"), "it never calls itself Windows"
        assert [one["sandbox"] for one in box.json("list")["sandboxes"]] == [box.sandbox]

    def test_exec_gives_outputs_and_status(self, box):
        run = box("exec", *faults("say out complain err exit 7"), status=7)
        assert (run.stdout, run.stderr) == ("out\n", "err\n")
        box("exec", "--", "absent.exe", status=127)

    def test_exec_is_binary_clean(self, box):
        assert box("exec", *faults("cat"), stdin=NOISE, binary=True).stdout == NOISE

    def test_arguments_arrive_unchanged(self, box):
        words = ["", "two words", 'a"b', "end\\", '\\"', "%PATH%", "*", "a&b", "日本🙂"]
        assert box("exec", *faults("arguments"), *words).stdout.splitlines() == words

    def test_env_and_cwd_apply_and_the_hosts_variables_do_not(self, box):
        flags = ["--env", "A=é", "--cwd", r"C:\windows", "--cmd"]
        lines = box("exec", *flags, "cd&set").stdout.splitlines()
        assert lines[0] == r"C:\windows" and "A=é" in lines
        assert not [line for line in lines if line.startswith("SBX_HOME")]

    def test_a_command_times_out_while_others_go_on(self, box):
        with box.spawn("exec", "--timeout", "2", *faults("say stuck hang")) as stuck:
            assert stuck.stdout.readline() == b"stuck\n"
            assert box("exec", *faults("say free")).stdout == "free\n"
            assert stuck.wait(60) == 124

    def test_a_crash_is_reported(self, box):
        assert "access violation" in box("exec", *faults("crash"), status=255).stderr
        assert [crash["code"] for crash in box.json("errors")["crashes"]] == ["0xC0000005"]

    def test_a_folder_comes_back_as_it_went(self, box, tmp_path):
        deep = "/".join(["a long name " * 5 + "é"] * 5)
        files = {"noise": NOISE, "a b/日本.txt": b"\r\n", "zero": b"", f"{deep}/deep": b"deep"}
        folder = folder_of(tmp_path / "día 1", files)
        (folder / "empty").mkdir()
        assert box.json("push", folder)["path"] == r"C:\apps\día 1"
        pulled = box.json("pull", r"C:\apps\día 1")
        assert pulled["path"] == f"{box.home}/runs/{box.sandbox}/out/files/día 1"
        assert contents_of(pulled["path"]) == contents_of(folder)

    def test_an_app_can_be_seen_and_driven(self, box):
        pid = box.json("launch", r"C:\apps\hello.exe")["pid"]
        wait_until(lambda: box.json("proc", pid)["window"] == "Hello", "its window shows")
        box("ui", "focus", "--name", "Name", "--type", "Edit")
        box("type", "Zoë")
        box("ui", "click", "--name", "Greet")
        box("ui", "expect", "--id", "103", "--value", "Hello, Zoë!")
        with Image.open(box.json("shot", "--pid", pid)["path"]) as picture:
            assert len(picture.getcolors(1 << 24)) > 3

    def test_stop_keeps_the_evidence_and_nothing_else(self, box):
        assert f"{box.home}/runs/{box.sandbox}/audit.jsonl" in box.json("stop")["files"]
        events = [entry["event"] for entry in box.audit(box.sandbox)]
        assert events[:3] + events[-1:] == ["starting", "started", "push", "stopped"]
        assert not list(box.keeper.home.glob("live/*"))
        box.error("status", status=1, code="not_found")


class TestFlows:
    def test_the_sample_passes(self, subject):
        test = ROOT / "samples/hello/greet.sbx"
        result = judge(subject, HELLO, "--test", test, verdict="pass", cause="test")
        assert result["backend"] == subject.backend
        assert all(Path(path).stat().st_size for path in [result["report"], *result["screenshots"]])

    def test_a_crash_fails_on_a_machine_that_is_clean_again(self, subject):
        words = [program("faults", 32), "--args", "crash", "--collect", r"C:\apps"]
        result = judge(subject, *words, verdict="fail", cause="crash")
        assert list(contents_of(result["files"][0])) == ["faults32.exe"]

    def test_a_sandbox_ends_at_its_time_to_live(self, subject):
        subject("start", "--ttl", "300ms", status=None)  # it may be gone before this returns
        sandbox = max(subject.keeper.home.glob("runs/*")).name
        wait_until(lambda: not list(subject.keeper.home.glob("live/*")), "it has ended")
        assert "time to live" in subject.keeper.audit(sandbox)[-1]["reason"]
