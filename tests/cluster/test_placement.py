"""Where pods go. Node 1 is in the north and has disk=fast; node 2 is in the south."""

from cluster.using import create_all, kubectl, pod_of


def nodes_of(statuses):
    return [pod_of(status)["spec"]["nodeName"] for status in statuses]


def test_labels_and_regions_choose_the_node(sbx):
    kubectl("delete", "configmap", "-l", "sbx/role=guest")  # which sbx must notice
    made = create_all(
        sbx,
        ["--required-labels", "disk=fast"],
        ["--required-labels", "disk=slow", "--preferred-region", "north"],
        ["--preferred-region", "south"],
        ["--preferred-region", "south"],
    )
    assert nodes_of(made) == ["node-1", "node-2", "node-2", "node-2"]
    why = sbx.error("create", "--required-labels", "disk=none", status=125, code="no_capacity")
    assert "2 node(s) didn't match Pod's node affinity/selector" in why


def test_sandboxes_with_one_key_share_no_node(sbx):
    words = ["--anti-affinity-keys", "any text: é", "--preferred-region", "north"]
    assert sorted(nodes_of(create_all(sbx, words, words))) == ["node-1", "node-2"]
    assert "anti-affinity" in sbx.error("create", *words, status=125, code="no_capacity")


def test_microvm_is_the_configured_runtime_class(sbx):
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "pretend-vm"}
    kubectl("create", "-f", "-", manifest={**runtime, "metadata": {"name": "vm"}})
    sbx.env["SBX_KUBERNETES_MICROVM_CLASS"] = "vm"
    strong, plain = create_all(sbx, ["--sensitivity", "restricted"], [])
    assert (strong["isolation"], pod_of(strong)["spec"]["runtimeClassName"]) == ("microvm", "vm")
    assert plain["isolation"] == "container" and "runtimeClassName" not in pod_of(plain)["spec"]
