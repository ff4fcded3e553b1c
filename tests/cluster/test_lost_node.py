"""This comes last, as the node stays dead."""

from cluster.bringup import nodes
from cluster.using import create_all, kubectl

DISKS = {"node-1": "disk=fast", "node-2": "disk=slow"}


def test_a_lost_node_fails_its_sandboxes_and_no_others(sbx):
    made = create_all(sbx, *(["--required-labels", label] for label in DISKS.values()))
    on = {status["placement"]["node"]: ["--sandbox", status["sandbox"]] for status in made}
    witness = kubectl("get", "pod", "sbx-witness", "-o=json")["spec"]["nodeName"]
    doomed, spared = sorted(nodes(), key=lambda node: node.name != witness)
    with sbx.spawn("exec", *on[doomed.name], "echo begun; sleep 600") as lost, sbx.spawn(
        "exec", *on[spared.name], "echo begun; cat"
    ) as going:
        assert lost.stdout.readline() == going.stdout.readline() == b"begun\n"
        doomed.kill()
        assert f"the pod's node, {doomed.name}, was lost" in lost.stderr.read().decode()
        assert going.communicate(b"on", timeout=60)[0] == b"on"
        assert (lost.wait(), going.returncode) == (125, 0)
    assert sbx.json("create")["placement"]["node"] == spared.name, "with a new witness"
