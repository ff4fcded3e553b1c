"""Pods that never come to run a command."""

import shutil

from cluster.settings import HUB
from cluster.using import kubectl, pods
from harness import wait_until


def test_an_unschedulable_pod_is_no_capacity_with_the_schedulers_reason(sbx):
    why = sbx.error("create", "--cpu-millis", 900_000, status=125, code="no_capacity")
    assert "0/2 nodes are available: 2 Insufficient cpu" in why
    assert not pods(sbx)


def test_a_failed_pull_is_named(sbx):
    why = sbx.error("create", "--image", f"{HUB}:1/none:1", status=1, code="not_found")
    assert "the image could not be pulled" in why and "connection refused" in why


def test_what_a_pod_cannot_have_is_refused_before_one_is_made(sbx):
    for words, why in [
        (["--ro", "/usr"], "a host path"),
        (["--network", "firewall"], "cannot enforce the network mode firewall"),
        (["--publish", "80"], "cannot publish"),
    ]:
        assert why in sbx.error("create", *words, status=125, code="unsupported")
    why = sbx.error("create", "--isolation", "microvm", status=125, code="no_capacity")
    assert "kubernetes_microvm_class" in why
    both = ["--required-labels", "disk=fast", "--required-labels", "disk=slow"]
    assert "both disk=fast and" in sbx.error("create", *both, status=125, code="no_capacity")
    assert sbx.json("runs")["runs"] == []


def test_another_policy_that_lets_the_pod_out_is_found(sbx):
    spec = {"podSelector": {}, "egress": [{"ports": [{"port": 443}]}]}
    policy = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "spec": spec}
    kubectl("create", "-f", "-", manifest={**policy, "metadata": {"name": "https"}})
    try:
        assert "https lets the pod out" in sbx.error("create", status=125, code="unsupported")
    finally:
        kubectl("delete", "networkpolicy", "https")


def test_a_policy_that_is_accepted_but_not_enforced_is_found_out(sbx):
    kubectl("create", "namespace", "unenforced")
    wait_until(lambda: kubectl("get", "serviceaccounts", "-n", "unenforced"), "it can have pods")
    sbx.env["KUBECONFIG"] = config = shutil.copy(sbx.env["KUBECONFIG"], sbx.folder)
    sbx.error("create", "--cpu-millis", 900_000, status=125, code="no_capacity")
    kubectl("--kubeconfig", config, "config", "set-context", "test", "--namespace=unenforced")
    project = sbx.folder / "project"
    project.mkdir()
    why = sbx.error("job", "--", "touch", "ran", status=125, code="unsupported", cwd=project)
    assert "yet the pod reached a port that it denies" in why
    run = max((sbx.home / "runs").iterdir())
    assert [entry["event"] for entry in sbx.audit(run.name)] == [
        "starting",
        "start_failed",
        "stopped",
    ]
