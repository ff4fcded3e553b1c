"""What each program of the test cluster is told."""

HUB = "10.77.0.1"
PAUSE = "localhost/pause:1"
TOOLS = "localhost/tools:1"
LABELS = {
    1: "topology.kubernetes.io/region=north,disk=fast",
    2: "topology.kubernetes.io/region=south,disk=slow",
}
# A node that has been silent for this long is lost. The default is 50.
LOST_AFTER_SECONDS = 12

ETCD = [
    "--data-dir=etcd",
    "--listen-client-urls=http://127.0.0.1:2379",
    "--advertise-client-urls=http://127.0.0.1:2379",
    "--election-timeout=100",
    "--heartbeat-interval=20",
]
API_SERVER = [
    "--etcd-servers=http://127.0.0.1:2379",
    f"--bind-address={HUB}",
    f"--advertise-address={HUB}",
    "--tls-cert-file=certificate",
    "--tls-private-key-file=key",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--service-account-issuer=hub",
    "--service-account-key-file=key",
    "--service-account-signing-key-file=key",
    "--service-cluster-ip-range=10.79.0.0/24",
    "--kubelet-preferred-address-types=InternalIP",
]
SCHEDULER = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"]
CONTROLLERS = [
    *SCHEDULER,
    "--controllers=serviceaccount-controller,node-lifecycle-controller,namespace-controller,"
    "garbage-collector-controller,taint-eviction-controller,statefulset-controller,"
    "persistentvolume-binder-controller,"
    "root-ca-certificate-publisher-controller",
    "--root-ca-file=certificate",
    "--node-monitor-period=1s",
    f"--node-monitor-grace-period={LOST_AFTER_SECONDS}s",
]


def address(number):
    return f"10.77.0.{10 + number}"


def pods(number):
    return f"10.78.{number}.0/24"


def kubeconfig(folder, token):
    server = {"server": f"https://{HUB}:6443", "certificate-authority": f"{folder}/certificate"}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }


def pod_network(number, folder, token):
    addresses = {"type": "host-local", "subnet": pods(number), "routes": [{"dst": "10.76.0.0/14"}]}
    bridge = {"type": "bridge", "bridge": "pods", "isGateway": True, "ipam": addresses}
    api = {"url": f"https://{HUB}:6443", "token": token, "certificate": f"{folder}/certificate"}
    plugins = [bridge, {"type": "enforce.py", "api": api}]
    return {"cniVersion": "0.4.0", "name": "pods", "plugins": plugins}


def containerd(folder):
    return f"""
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{PAUSE}"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{folder}/cni"
conf_dir = "{folder}/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
# For a RuntimeClass to name. It makes no virtual machine.
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.pretend-vm]
runtime_type = "io.containerd.runc.v2"
"""


def kubelet():
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupDriver": "cgroupfs",
        "failCgroupV1": False,
        "failSwapOn": False,
        "protectKernelDefaults": True,
        "makeIPTablesUtilChains": False,
        "oomScoreAdj": 0,
        "resolvConf": "",
        "evictionHard": {"memory.available": "50Mi"},
        "imageGCHighThresholdPercent": 100,
        "nodeLeaseDurationSeconds": LOST_AFTER_SECONDS * 2 // 3,
        "nodeStatusUpdateFrequency": "2s",
    }
