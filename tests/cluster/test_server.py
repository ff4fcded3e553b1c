"""`sbx serve` as packaging/kubernetes/sbx.yaml deploys it, with no more rights than that gives."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from cluster import settings
from cluster.bringup import nodes
from cluster.images import build_image, with_libraries
from cluster.using import kubectl, pod_of
from harness import BUILD, ROOT
from remoting import client_at
from serving import Api
from visitors import visit

IMAGE = "localhost/sbx:1"
SERVE = ["socat", "TCP-LISTEN:8000,fork", r"SYSTEM:head -1 >/dev/null; cat /tmp/page; sleep 1"]


def import_image(folder):
    """As the Containerfile's, on no base."""
    ours = {path: BUILD / path for path in ("bin/sbx", "lib/sbx/sbx", "lib/sbx/guest/sbx-guest")}
    files = with_libraries({**ours, "bin/kubectl": shutil.which("kubectl")})
    nodes()[0].import_image(build_image(folder, IMAGE, files, ["sbx"]))


def provide_volume():
    folder = Path(os.environ["TEST_CLUSTER"], "volume")
    folder.mkdir()
    os.chown(folder, 1000, 1000)
    spec = {"capacity": {"storage": "20Gi"}, "accessModes": ["ReadWriteOnce"]}
    spec |= {
        "hostPath": {"path": str(folder)},
        "claimRef": {"namespace": "sbx", "name": "state-sbx-0"},
    }
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "state"}}
    kubectl("create", "-f", "-", manifest={**volume, "spec": spec})


def adapt(pod):
    """To a cluster with no registry, and no kube-proxy to lead to the API server."""
    (container,) = pod["containers"]
    variables = {entry["name"]: entry["value"] for entry in container["env"]}
    variables["SBX_KUBERNETES_IMAGE"] = settings.TOOLS
    variables |= {"KUBERNETES_SERVICE_HOST": settings.HUB, "KUBERNETES_SERVICE_PORT": "6443"}
    container.update(image=IMAGE, env=[{"name": k, "value": v} for k, v in variables.items()])
    pod["nodeSelector"] = {"disk": "fast"}


@pytest.fixture(scope="module")
def token(tmp_path_factory):
    import_image(tmp_path_factory.mktemp("image"))
    provide_volume()
    manifest = ROOT / "packaging/kubernetes/sbx.yaml"
    objects = kubectl("apply", "--dry-run=client", "-f", manifest, "-o=json")
    adapt(objects["items"][-1]["spec"]["template"]["spec"])
    kubectl("create", "-f", "-", manifest=objects)
    await_server()
    yield in_server("token", "create", "--tenant", "acme").strip()
    kubectl("delete", "statefulset", "-n", "sbx", "sbx")


def in_server(*words):
    return kubectl("exec", "-n", "sbx", "sbx-0", "--", "sbx", *words)


def await_server():
    for condition in "--for=create", "--for=condition=Ready":
        kubectl("wait", "-n", "sbx", "pod/sbx-0", condition, "--timeout=150s")


@contextmanager
def calling(token):
    command = [
        "kubectl",
        "port-forward",
        "-n",
        "sbx",
        "--address=127.0.0.1",
        "service/sbx",
        ":7700",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as forward:
        try:
            port = int(forward.stdout.readline().split()[2].split(":")[1])
            yield Api(SimpleNamespace(port=port, url=f"http://127.0.0.1:{port}"), token)
        finally:
            forward.kill()


def test_a_client_runs_a_job_in_a_pod(token, tmp_path):
    with calling(token) as api:
        client = client_at(tmp_path / "client", api.env)
        project = tmp_path / "project"
        project.mkdir()
        result = client.json("job", "--apply", "--", "touch", "made", cwd=project)
        assert result["backend"] == "kubernetes" and (project / "made").exists()
        spec = {"spec": {"image": f"{settings.HUB}:1/private:1"}}
        assert "trusted_registries" in api.refusal(403, "denied", "POST", "/v1/sandboxes", spec)


def test_the_role_reaches_no_further(token):
    def may(*words):
        command = ["kubectl", "auth", "can-i", "--as=system:serviceaccount:sbx:sbx", *words]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    assert may("create", "pods", "-n", "sbx-pods") == "yes"
    assert may("create", "pods", "-n", "sbx") == may("get", "secrets", "-n", "sbx-pods") == "no"
    assert may("delete", "networkpolicies", "-n", "sbx-pods") == "no"


def test_a_restarted_server_finds_its_pods_again(token):
    with calling(token) as api:
        lasting, doomed = api.create(command=SERVE), api.create()
        api.exec(
            lasting,
            "sh",
            "-c",
            r"printf 'HTTP/1.0 200 OK\r\nContent-Length: 4\r\n\r\nkept' >/tmp/page",
        )
        api.perform(f"/v1/sandboxes/{lasting}/tunnels", container_port=8000, subdomain="web")
        before, other = api.inspect(lasting), api.inspect(doomed)
    assert pod_of(before)["spec"]["activeDeadlineSeconds"] > 24 * 3600, "from --max-ttl"

    kubectl("scale", "-n", "sbx", "statefulset/sbx", "--replicas=0")
    kubectl("wait", "-n", "sbx", "pod/sbx-0", "--for=delete")
    kubectl("delete", "pod", "-n", "sbx-pods", other["placement"]["pod"], "--force")
    kubectl("scale", "-n", "sbx", "statefulset/sbx", "--replicas=1")
    await_server()

    with calling(token) as api:
        after = api.inspect(lasting)
        for key in "state", "placement", "created_at", "tunnels":
            assert after[key] == before[key]
        ends = [datetime.fromisoformat(status["expires_at"]) for status in (before, after)]
        assert abs(ends[1] - ends[0]) < timedelta(seconds=1)
        assert visit(after["tunnels"][0]["public_url"], port=api.server.port).body == b"kept"
        assert api.exec(lasting, "ls", "/tmp")["stdout"] == "page\n"
        actions = api.perform(f"/v1/sandboxes/{lasting}/log")["result"]["actions"]
        assert [action["number"] for action in actions] == [1, 2, 3]
        assert "the pod was deleted" in api.inspect(doomed)["reason"]
        assert api.delete(lasting)["state"] == "succeeded"
    assert (
        kubectl("get", "pods", "-n", "sbx-pods", "-l", "sbx/role=sandbox", "-o=json")["items"] == []
    )
