"""Pods that end by themselves, and pods that are left behind."""

import os
import shutil
import signal
from pathlib import Path

from cluster.using import create_all, kubectl, pod_of, pods
from harness import wait_until


def last_words(sbx, status):
    wait_until(lambda: not (sbx.home / "live" / status["sandbox"]).exists(), "it has ended")
    return sbx.audit(status["sandbox"])[-1]["reason"]


def guest_of(status):
    """Its pod's first process, as the hub sees it."""
    line = "\0".join([*pod_of(status)["spec"]["containers"][0]["command"], ""]).encode()
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "cmdline").read_bytes() == line:
                return entry
        except OSError:
            continue


def test_an_eviction_is_named(sbx):
    status = sbx.json("create")
    name = status["placement"]["pod"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    with sbx.spawn("exec", "echo begun; sleep 600") as command:
        assert command.stdout.readline() == b"begun\n"
        path = f"/api/v1/namespaces/default/pods/{name}/eviction"
        kubectl("create", "--raw", path, "-f", "-", manifest=eviction)
        assert b"the pod was evicted" in command.stderr.read() and command.wait() == 125
    assert "EvictionByEvictionAPI" in last_words(sbx, status)


def test_running_out_of_memory_is_named_whoever_is_killed(sbx):
    status = sbx.json("create", "--memory-mib", 32)
    run = sbx("exec", "--", "tail", "/dev/zero", status=None)
    if run.returncode != 125:  # with cgroups v1 the kernel takes one process, not the whole pod
        assert run.returncode == 137 and "memory limit of 32 MiB" in run.stderr
        fill = "echo begun; read go; cat /dev/zero >/dev/shm/all"
        guest = guest_of(status)
        (guest / "oom_score_adj").write_text("0")
        with sbx.spawn("exec", fill) as command:
            assert command.stdout.readline() == b"begun\n"
            (guest / "oom_score_adj").write_text("1000")
            assert b"the pod ran out of memory" in command.communicate(b"\n", timeout=120)[1]
    assert "OOMKilled" in last_words(sbx, status)


def test_a_pod_goes_with_its_time_its_supervisor_or_gc(sbx):
    brief, killed, lost, living = create_all(sbx, ["--ttl", "3s"], [], [], [])
    assert last_words(sbx, brief) == "its time to live ran out"
    for status in killed, lost:
        os.kill(status["supervisor_pid"], signal.SIGKILL)
        os.waitpid(status["supervisor_pid"], 0)
    shutil.rmtree(sbx.home / "live" / lost["sandbox"])
    stranger = sbx.json("gc", env={"SBX_HOME": sbx.folder / "another"})
    assert stranger["orphans_removed"] == [] and len(pods(sbx)) == 3

    result = sbx.json("gc")
    assert (result["cleared"], result["orphans_removed"]) == (
        [killed["sandbox"]],
        [lost["sandbox"]],
    )
    assert [pod["metadata"]["name"] for pod in pods(sbx)] == [living["placement"]["pod"]]
    assert "Pods may be left" in sbx("gc", env={"KUBECONFIG": "/dev/null"}).stdout
