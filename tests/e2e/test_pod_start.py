"""What sbx asks of a cluster before a closed pod runs. kubectl is a double here."""

import json

import pytest

KUBECTL = """#!/bin/sh
shift 2
echo "$*" >> "$0.log"
case "$*" in
create*-o=json*) sed 's/"metadata":{/&"namespace":"n",/' | tee -a "$0.made" ;;
"get networkpolicies"*) echo '{"items": []}' ;;
"get --raw"*)
    name=$(grep -o 'sbx-[0-9][^"]*' "$0.made" | head -n 1)
    case "$3" in
    *labelSelector*) sed "s/OURS/$name/" "$0.both" ;;
    *) sed "s/OURS/$name/" "$0.alone" ;;
    esac
    exec sleep 60 ;;
exec*) echo "(Forbidden) this is as far as it goes" >&2; exit 1 ;;
esac
"""
RUNNING = {"podIP": "127.0.0.1", "containerStatuses": [{"state": {"running": {}}}]}
ENDED = {"containerStatuses": [{"state": {"terminated": {"reason": "Completed"}}}]}
ALONE = ["get configmap", "get --raw", "exec -i"]


def event(name, status, kind="ADDED"):
    pod = {"kind": "Pod", "metadata": {"name": name, "namespace": "n"}, "status": status}
    return json.dumps({"type": kind, "object": pod}) + "\n"


@pytest.mark.parametrize(
    "seen, calls",
    [
        ([("sbx-witness", RUNNING), ("stranger", ENDED), ("OURS", RUNNING)], ["exec -i"]),
        ([("OURS", {})], ["get pod", "create --validate=false", *ALONE]),
        ([("sbx-witness", ENDED)], ["delete --raw", "create --validate=false", *ALONE]),
        (
            [("sbx-witness", RUNNING), ("sbx-witness", RUNNING, "DELETED"), ("OURS", RUNNING)],
            ["get pod", "create --validate=false", "exec -i"],
        ),
    ],
    ids=["running", "absent", "ended", "deleted"],
)
def test_the_witness_is_asked_for_only_if_the_watch_does_not_show_it(sbx, seen, calls):
    (sbx.folder / "kubectl").write_text(KUBECTL)
    (sbx.folder / "kubectl").chmod(0o755)
    (sbx.folder / "kubectl.both").write_text("".join(event(*each) for each in seen))
    (sbx.folder / "kubectl.alone").write_text(event("OURS", RUNNING))
    sbx.env.update(
        PATH=f"{sbx.folder}:/usr/bin:/bin",
        SBX_KUBERNETES_CONTEXT="double",
        SBX_KUBERNETES_NAMESPACE="n",
    )
    words = "create", "--backend", "kubernetes", "--image", "example.test/a"
    assert "as far as it goes" in sbx.error(*words, status=125, code="unsupported")
    log = (sbx.folder / "kubectl.log").read_text().splitlines()
    made = [" ".join(line.split()[:2]) for line in log]
    assert made[made.index("get --raw") + 1 : made.index("exec -i") + 1] == calls
    assert "get pod" not in made[: made.index("get --raw")]
