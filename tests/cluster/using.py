"""Pointing sbx at the test cluster, and looking at that from outside."""

import json
import os
import subprocess

from cluster import settings


def kubectl(*words, manifest=None):
    given = json.dumps(manifest) if manifest else ""
    run = subprocess.run(["kubectl", *words], input=given, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout) if "-o=json" in words else run.stdout


def use_cluster(sbx):
    sbx.env.update(
        PATH=os.environ["PATH"],
        KUBECONFIG=os.environ["KUBECONFIG"],
        KUBECACHEDIR=os.environ["HOME"] + "/.kube/cache",
        SBX_PROCESS_BACKEND="kubernetes",
        SBX_KUBERNETES_IMAGE=settings.TOOLS,
    )
    return sbx


def pods(sbx):
    """Those of its home's sandboxes."""
    owner = sbx.home / "cluster-owner.json"
    selector = f"sbx/owner={json.loads(owner.read_text())['owner'] if owner.exists() else 'none'}"
    return kubectl("get", "pods", "-A", "-l", selector, "-o=json")["items"]
