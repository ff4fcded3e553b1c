"""Which backends a server offers, and what it asks of a cluster. kubectl is a double here."""

import json

from serving import Server

KUBECTL = """#!/bin/sh
case "$*" in
config*) echo '{"current-context": "double"}' ;;
*" create "*) cat > "$0.pod"; echo "exceeded quota" >&2; exit 1 ;;
esac
"""
CREATE = "POST", "/v1/sandboxes?wait=60"


def with_kubectl(sbx):
    (sbx.folder / "kubectl").write_text(KUBECTL)
    (sbx.folder / "kubectl").chmod(0o755)
    return {"PATH": f"{sbx.folder}:/usr/bin:/bin", "SBX_TRUSTED_REGISTRIES": "trusted.test"}


def test_a_cluster_is_not_offered_just_because_it_can_be_reached(sbx):
    with Server(sbx, env=with_kubectl(sbx)) as server:
        order = {"spec": {"backend": "kubernetes", "image": "trusted.test/a"}}
        assert "served_backends" in server.client().refusal(422, "unsupported", *CREATE, order)


def test_pods_are_of_trusted_images_and_hold_to_the_tenant(sbx):
    env = {"SBX_SERVED_BACKENDS": "kubernetes", "SBX_PROCESS_BACKEND": "kubernetes"}
    with Server(sbx, "--max-ttl", "1h", env={**with_kubectl(sbx), **env}) as server:
        api = server.client()
        api.refusal(422, "unsupported", *CREATE, {"spec": {"backend": "linux"}})
        order = {"spec": {"image": "private.test/a"}}
        assert "trusted_registries" in api.refusal(403, "denied", *CREATE, order)
        assert not (sbx.folder / "kubectl.pod").exists()

        def pod_of(tenant):
            order = {"spec": {"image": "trusted.test/a", "anti_affinity_keys": ["db"]}}
            server.client(tenant).refusal(503, "no_capacity", *CREATE, order)
            return json.loads((sbx.folder / "kubectl.pod").read_text())["spec"]

        first, second, other = map(pod_of, ["acme", "acme", "globex"])
        assert first["affinity"] == second["affinity"] != other["affinity"]
        assert first["activeDeadlineSeconds"] == 3600 + 600 + 60, "with time to boot, and a minute"
