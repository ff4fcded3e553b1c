"""Pointing sbx at the test cluster, and looking at that from outside."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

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


def pod_of(status):
    where = status["placement"]
    return kubectl("get", "pod", "-n", where["namespace"], where["pod"], "-o=json")


def create_all(sbx, *options):
    """A sandbox for each list of words, made side by side. Gives their statuses."""
    with ThreadPoolExecutor(len(options)) as pool:
        return list(pool.map(lambda words: sbx.json("create", *words), options))


def pods(sbx):
    """Those of its home's sandboxes."""
    owner = sbx.home / "cluster-owner.json"
    selector = f"sbx/owner={json.loads(owner.read_text())['owner'] if owner.exists() else 'none'}"
    return kubectl("get", "pods", "-A", "-l", selector, "-o=json")["items"]
