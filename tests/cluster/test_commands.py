"""What a pod for commands does as a local sandbox would."""

import os
import random
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest

from cluster.bringup import nodes
from cluster.images import build_image
from cluster.using import pod_of, pods, use_cluster
from conftest import sbx_that_leaves_nothing
from harness import FOREIGN, descendants, wait_until
from projects import write
from visitors import visit

NOISE = random.Random(11).randbytes(5 << 20)
LIMITS = ["--cpu-millis", 500, "--memory-mib", 64, "--disk-mib", 100, "--pids", 10]
WEB = (
    "while read -r line && [ ${#line} -gt 1 ]; do :; done; printf 'HTTP/1.0 200 OK\\r\\n\\r\\npod'"
)


def break_stream():
    def carriers():
        return [pid for pid, line in descendants().items() if line.endswith("sbx-guest attach ")]

    (carrier,) = wait_until(carriers, "kubectl carries the channel")
    os.kill(carrier, signal.SIGKILL)


class TestInOneSandbox:
    @pytest.fixture(scope="class")
    def box(self, tmp_path_factory):
        for sbx in sbx_that_leaves_nothing(tmp_path_factory.mktemp("pod")):
            sbx.project = sbx.folder / "project"
            write(sbx.project, {"kept": "1", "edited": "1", "gone": "1", "web.sh": WEB})
            words = ["--workspace", sbx.project, "--ttl", "1h", "--env", "GIVEN=é", *LIMITS]
            sbx.status = use_cluster(sbx).json("create", *words)
            yield sbx

    def test_inspect_says_where_it_is(self, box):
        status = box.json("inspect")
        expected = {"state": "running", "network": "off", "isolation": "container"}
        assert status.items() >= expected.items() and status["image"]["digest"][:7] == "sha256:"
        node = pod_of(status)["spec"]["nodeName"]
        assert status["placement"]["node"] == node
        assert f"default/sbx-{status['sandbox']} on {node}\n" in box("inspect").stdout

    def test_limits_and_time_to_live_are_the_pods(self, box):
        spec = pod_of(box.status)["spec"]
        amounts = {"cpu": "500m", "memory": "64Mi", "ephemeral-storage": "100Mi"}
        assert spec["containers"][0]["resources"] == {"requests": amounts, "limits": amounts}
        assert spec["activeDeadlineSeconds"] == 3600 + 600 + 60, "with time to boot, and a minute"
        assert 3400 < datetime.fromisoformat(box.status["expires_at"]).timestamp() - time.time()

    def test_it_has_no_privilege_and_no_token(self, box):
        status = box("exec", "--", "cat", "/proc/self/status").stdout
        for line in "CapBnd:\t0000000000000000\n", "NoNewPrivs:\t1\n", "Seccomp:\t2\n":
            assert line in status
        assert "Uid:\t0" not in status
        assert "secrets" not in box("exec", "--", "cat", "/proc/mounts").stdout
        variables = box("exec", "--", "env").stdout.splitlines()
        assert {"GIVEN=é", "FROM_IMAGE=yes"} <= set(variables)
        assert not [line for line in variables if line.startswith(("KUBE", "SBX_HOME"))]

    def test_exec_gives_outputs_and_status(self, box):
        run = box("exec", "echo out; echo err >&2; exit 7", status=7)
        assert (run.stdout, run.stderr) == ("out\n", "err\n")
        box("exec", "--", "absent", status=127)
        box("exec", "--timeout", "200ms", "--", "sleep", "60", status=124)

    def test_a_file_comes_back_as_it_went(self, box, tmp_path):
        (tmp_path / "día").write_bytes(NOISE)
        box("push", tmp_path / "día", "/tmp/día")
        assert Path(box.json("pull", "/tmp/día")["path"]).read_bytes() == NOISE

    def test_changes_come_back_and_can_be_applied(self, box):
        box("exec", "echo 2 >edited; rm gone; touch new")
        changes = {one["path"]: one["change"] for one in box.json("changes")["changes"]}
        assert changes == {"edited": "modified", "gone": "removed", "new": "added"}
        assert (box.project / "edited").read_text() == "1"
        box("apply")
        assert (box.project / "edited").read_text() == "2\n"

    def test_a_broken_stream_loses_nothing_and_repeats_nothing(self, box):
        with box.spawn("exec", "echo ran >>/tmp/runs; echo begun; cat") as command:
            assert command.stdout.readline() == b"begun\n"
            command.stdin.write(NOISE[:60000])
            command.stdin.flush()
            first = command.stdout.raw.read(1)
            break_stream()
            assert first + command.communicate(NOISE[60000:], timeout=120)[0] == NOISE
        assert box("exec", "--", "cat", "/tmp/runs").stdout == "ran\n"
        assert "stream_broke" in [entry["event"] for entry in box.audit(box.status["sandbox"])]

    def test_the_process_limit_holds(self, box):
        starts = "n=1; while sleep 60 >/dev/null 2>&1 & do n=$((n + 1)); echo $n $!; done"
        run = box("exec", starts, status=None)
        lines = [line.split() for line in run.stdout.splitlines()]
        box("exec", "kill", *(pid for _, pid in lines))
        assert "fork" in run.stderr and lines[-1][0] == "10", "the shell and nine more"

    def test_a_tunnel_leads_in(self, box):
        url = box.json("tunnel", "create", 8000)["tunnel"]["public_url"]
        box("exec", "socat TCP-LISTEN:8000,bind=127.0.0.1 'EXEC:sh web.sh' >/dev/null 2>&1 &")
        wait_until(lambda: box.json("tunnel", "list")["tunnels"][0]["ready"], "it listens")
        assert visit(url).body == b"pod"

    def test_the_gate_and_the_action_log_are_at_work(self, box):
        box("exec", "--", "mkfs.ext4", "/dev/absent", status=126)
        box("exec", "echo logged; exit 3", status=3)
        refused, last = box.json("log")["actions"][-2:]
        assert refused["risk"] == "critical" and last["exit_code"] == 3

    def test_delete_leaves_no_pod(self, box):
        assert len(pods(box)) == 1
        box("delete")
        assert not pods(box)


def test_an_image_with_no_shell_library_or_folder_will_do(sbx, tmp_path):
    files = {"cp": FOREIGN / "busybox-static/bin/busybox"}
    archive = build_image(tmp_path, "localhost/bare:1", files, ["/absent"])
    for node in nodes():
        node.import_image(archive)
    write(tmp_path / "project", {"a": "1"})
    words = ["--image", "localhost/bare:1", "--apply", "--", "/cp", "a", "b"]
    assert sbx.json("job", *words, cwd=tmp_path / "project")["exit_code"] == 0
    assert (tmp_path / "project/b").read_text() == "1"


def test_doctor_runs_a_job_or_says_what_is_wrong(sbx):
    result = sbx.json("doctor", "--backend", "kubernetes")
    checks = {check["name"]: check["detail"] for check in result["checks"]}
    assert checks["kubectl"].startswith("v1.") and checks["trial"].startswith("a job took")
    told = sbx("doctor", "--backend", "kubernetes", env={"KUBECONFIG": "/dev/null"}, status=1)
    assert "no current context" in told.stdout and "use-context" in told.stdout
