"""A real Kubernetes cluster of two nodes, with no way out: `bringup.py COMMAND…`, as root.

The command runs beside the control plane, in the hub: network, mount and PID namespaces that end
with it. KUBECONFIG and PATH lead to the cluster, and TEST_CLUSTER names its folder.

    hub 10.77.0.1 ─┬─ node-1 10.77.0.11, pods 10.78.1.0/24
                   └─ node-2 10.77.0.12, pods 10.78.2.0/24
"""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from cluster import settings  # noqa: E402
from cluster.images import build_image, tools_image  # noqa: E402
from harness import BUILD, FOREIGN, PATIENCE, wait_until  # noqa: E402

PROGRAMS = FOREIGN / "kubernetes"
NODES = (1, 2)


def run(*argv, **options):
    return subprocess.run(argv, check=True, **options)


def succeeds(*argv):
    return subprocess.run(argv, capture_output=True).returncode == 0


def write(path, value):
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return path


def own_groups():
    """Our folder in each hierarchy of control groups."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        for _, at, kind, options, *_ in mounts:
            wanted = controllers.split(",")[0]
            if (
                kind == "cgroup"
                and wanted in options.split(",")
                or kind == "cgroup2"
                and not wanted
            ):
                yield Path(at + path)
                break


def removed(group):
    try:
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)
    except OSError:  # its last processes are still exiting
        return False
    return True


@contextmanager
def control_groups(name):
    """A group for each node in each hierarchy, below our own."""
    groups = [parent / f"{name}-{number}" for parent in own_groups() for number in NODES]
    try:
        for group in groups:
            group.mkdir()
            for file in "cpuset.cpus", "cpuset.mems":
                if (group / "tasks").exists() and (group / file).exists():
                    write(group / file, (group.parent / file).read_text())
        yield
    finally:
        wait_until(lambda: all(map(removed, groups)), "the nodes' control groups have gone")


class Node:
    def __init__(self, cluster, number):
        self.name = f"node-{number}"
        self.number = number
        self.folder = cluster / self.name

    def init(self):
        """Its first process, as the hub knows it."""
        starter = int((self.folder / "pid").read_text())
        return int(Path(f"/proc/{starter}/task/{starter}/children").read_text())

    def command(self, *argv):
        return ["nsenter", "--all", "--target", str(self.init()), *map(str, argv)]

    def import_image(self, archive):
        run(*self.command("ctr", "-n", "k8s.io", "images", "import", archive), capture_output=True)

    def kill(self):
        """As a power cut would."""
        os.kill(self.init(), signal.SIGKILL)

    def start(self, token):
        self.folder.mkdir()
        (self.folder / "cni").mkdir()
        for plugin in [*(PROGRAMS / "cni").iterdir(), Path(__file__).with_name("enforce.py")]:
            (self.folder / "cni" / plugin.name).symlink_to(plugin.resolve())
        network = settings.pod_network(self.number, self.folder.parent, token)
        write(self.folder / "cni/pods.conflist", network)
        write(self.folder / "containerd.toml", settings.containerd(self.folder))
        write(self.folder / "kubelet.json", settings.kubelet())
        write(self.folder / "kubeconfig", settings.kubeconfig(self.folder.parent, token))
        write(self.folder / "labels", settings.LABELS[self.number])
        groups = [group / f"{self.folder.parent.name}-{self.number}" for group in own_groups()]
        enter = "".join(f"echo $$ >'{group}/cgroup.procs'; " for group in groups)
        address = settings.address(self.number)
        self.process = subprocess.Popen(
            [
                *("sh", "-ec", enter + 'exec "$@"', "sh", "unshare", "--net", "--mount", "--uts"),
                *("--ipc", "--cgroup", "--pid", "--fork", "--mount-proc"),
                *(Path(__file__).with_name("node.sh"), self.folder, self.name, address),
            ],
            stdin=subprocess.PIPE,
            bufsize=0,
        )
        pid = write(self.folder / "pid", self.process.pid).read_text()
        wait_until(Path(f"/proc/{pid}/task/{pid}/children").read_text, f"{self.name} starts")
        run("ip", "link", "add", self.name, "type", "veth", "peer", "name", "eth0", "netns", pid)
        run("ip", "link", "set", self.name, "master", "hub", "up")
        run("ip", "route", "add", settings.pods(self.number), "via", address)
        self.process.stdin.write(b"\n")

    def start_kubelet(self, pause):
        socket = Path(f"/proc/{self.init()}/root/run/containerd/containerd.sock")
        wait_until(socket.exists, f"containerd listens on {self.name}")
        self.import_image(pause)
        self.process.stdin.write(b"\n")


def nodes():
    """For the command that runs in the hub."""
    return [Node(Path(os.environ["TEST_CLUSTER"]), number) for number in NODES]


def start_control_plane(folder, token):
    def start(program, *arguments):
        with open(folder / f"{program}.log", "w") as log:
            subprocess.Popen([program, *arguments], stdout=log, stderr=log, cwd=folder)

    write(folder / "tokens.csv", f"{token},admin,admin,system:masters\n")
    write(folder / "kubeconfig", settings.kubeconfig(folder, token))
    run("openssl", "ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out", folder / "key")
    run(
        *("openssl", "req", "-x509", "-key", folder / "key", "-out", folder / "certificate"),
        *("-subj", "/CN=hub", "-addext", f"subjectAltName=IP:{settings.HUB}"),
    )
    # Its state is thrown away, so it need not wait for a disk.
    (folder / "etcd").mkdir()
    run("mount", "-t", "tmpfs", "-o", "mode=700", "etcd", folder / "etcd")
    start("etcd", *settings.ETCD)
    start("kube-apiserver", *settings.API_SERVER)
    wait_until(
        lambda: succeeds("kubectl", "get", "--raw", "/readyz"), "the API server is ready", PATIENCE
    )
    start("kube-scheduler", *settings.SCHEDULER)
    start("kube-controller-manager", *settings.CONTROLLERS)


def is_ready():
    listing = run("kubectl", "get", "nodes,serviceaccounts", "-o", "json", capture_output=True)
    items = json.loads(listing.stdout)["items"]
    return len(items) > len(NODES) and not any(item.get("spec", {}).get("taints") for item in items)


def hub(command):
    folder = Path(os.environ["TEST_CLUSTER"])
    run("ip", "link", "set", "lo", "up")
    run("ip", "link", "add", "hub", "type", "bridge")
    run("ip", "address", "add", f"{settings.HUB}/24", "dev", "hub")
    run("ip", "link", "set", "hub", "up")
    run("sysctl", "-q", "net.ipv4.ip_forward=1")  # of this namespace alone
    token = secrets.token_hex(16)
    members = nodes()
    for node in members:
        node.start(token)
    start_control_plane(folder, token)
    pause = build_image(
        folder, settings.PAUSE, {"pause": PROGRAMS / "bin/catatonit"}, ["/pause", "-P"]
    )
    for node in members:
        node.start_kubelet(pause)
    tools = tools_image(folder, settings.TOOLS)
    for node in members:
        node.import_image(tools)
    wait_until(is_ready, "both nodes are ready", PATIENCE)
    return subprocess.run(command).returncode


def machine_settings():
    """All that root can set for the whole machine. Networks have their own."""
    found = {}
    for path in Path("/proc/sys").glob("[!n]*/**/*"):
        if path.is_file() and path.stat().st_mode & 0o600 == 0o600 and path.name != "ns_last_pid":
            with suppress(OSError):
                found[str(path)] = path.read_bytes()
    return found


def main(command):
    if os.geteuid() != 0:
        sys.exit("The test cluster needs root.")
    folder = Path(tempfile.mkdtemp(prefix="sbx-cluster-", dir=BUILD))
    # None of the user's proxies, kubeconfigs or logins.
    env = {
        "PATH": f"{PROGRAMS}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": str(folder),
        "KUBECONFIG": str(folder / "kubeconfig"),
        "TEST_CLUSTER": str(folder),
        **{
            name: value for name, value in os.environ.items() if name.startswith(("SBX_", "ROUNDS"))
        },
    }
    namespaces = ["unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc"]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    before = machine_settings()
    try:
        with control_groups(folder.name):
            inside = [sys.executable, "-B", __file__, *command]
            status = subprocess.run([*namespaces, "catatonit", "--", *inside], env=env).returncode
    finally:
        shutil.rmtree(folder)
    changed = sorted(name for name, _ in machine_settings().items() - before.items())
    return f"The cluster has changed {', '.join(changed)}." if changed else status


if __name__ == "__main__":
    sys.exit((hub if "TEST_CLUSTER" in os.environ else main)(sys.argv[1:]))
