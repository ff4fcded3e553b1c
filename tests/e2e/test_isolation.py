"""What `sbx create` is told of a request, and where that lets it run."""

import pytest

from harness import wait_until

SECRET = {"KEY": "a-value-to-mask", "SBX_NETWORK": None}


def refusal(sbx, *flags, env=None):
    return sbx.error("create", *flags, status=125, code="no_capacity", env=env)


@pytest.mark.parametrize(
    "flags, rule",
    [
        ("--isolation microvm", "isolation: microvm"),
        ("--sensitivity restricted --isolation container", "restricted"),
        ("--sensitivity restricted --backend wine", "restricted"),
        ("--sensitivity confidential --untrusted-repo", "confidential untrusted_repo"),
        ("--sensitivity confidential --network on", "confidential open_network"),
        ("--generated-code --needs-secrets", "generated_code needs_secrets"),
        ("--untrusted-repo --secret KEY", "untrusted_repo needs_secrets"),
        ("--generated-code --network blocklist", "generated_code open_network"),
    ],
)
def test_what_needs_a_virtual_machine_gets_no_container(sbx, flags, rule):
    assert f'"{rule}"' in refusal(sbx, *flags.split(), env=SECRET)
    assert not list(sbx.home.glob("runs/*"))


def test_inspect_shows_what_was_declared_and_that_no_rule_applied(sbx):
    flags = "--tenant web --sensitivity internal --untrusted-repo --generated-code"
    sbx("create", *flags.split(), "--ttl-seconds", 600, "--labels", "a=1", "--label", "b=2")
    status = sbx.json("inspect")
    assert (status["isolation"], status["isolation_rule"]) == ("container", None)
    assert (status["tenant"], status["sensitivity"]) == ("web", "internal")
    assert status["untrusted_repo"] and status["generated_code"] and status["expires_at"]
    assert status["policy"]["labels"] == {"a": "1", "b": "2"}
    assert "container (no rule asks for microvm)" in sbx("inspect").stdout


def test_the_specs_command_is_a_flag_too(sbx):
    sbx("create", "--command", "echo started > note")
    wait_until(lambda: sbx("exec", "cat note", status=None).stdout == "started\n", "it has run")
    sbx("create", "--command", "true", "--", "true", status=2)


def test_the_user_replaces_the_table_and_a_repository_cannot(sbx):
    sbx.config.parent.mkdir(parents=True)
    sbx.config.write_text("microvm_when:\n  - internal generated_code\n  - needs_secrets\n")
    sbx("create", "--sensitivity", "restricted")
    assert "internal generated_code" in refusal(sbx, "--sensitivity=restricted", "--generated-code")
    sbx.error("job", "--secret", "KEY", "--", "true", env=SECRET, status=125, code="no_capacity")

    sbx.config.write_text("microvm_when: [confidental]\n")
    assert "confidental" in sbx.error("create", status=2, code="invalid_request")
    sbx.config.unlink()
    (sbx.folder / ".sbx.yaml").write_text("microvm_when: []\n")
    sbx.error("create", "--sensitivity", "restricted", status=1, code="denied")


def test_labels_region_and_anti_affinity(sbx):
    machine = {"SBX_MACHINE_LABELS": "gpu=yes;os=debian", "SBX_REGION": "eu"}
    assert "gpu=no" in refusal(sbx, "--required-labels", "gpu=no", env=machine)
    assert "region eu" in refusal(sbx, "--preferred-region", "us", env=machine)
    flags = "--required-labels gpu=yes --preferred-region eu --anti-affinity-keys db".split()
    first = sbx.json("create", *flags, env=machine)
    assert first["placement"]["region"] == "eu"
    assert first["sandbox"] in refusal(sbx, "--anti-affinity-keys=a", "--anti-affinity-keys=db")
    sbx("delete")
    second = sbx.json("create", "--anti-affinity-keys", "db", "--preferred-region", "eu")
    assert "preferred_region: this machine has no region setting" in second["unenforced"]


def test_an_agent_gives_the_same_spec(connect):
    client = connect()
    (tool,) = [t for t in client.result("tools/list")["tools"] if t["name"] == "sandbox_create"]
    keys = """tenant backend image command env cpu_millis memory_mib disk_mib pids ttl_seconds
        network isolation sensitivity untrusted_repo generated_code needs_secrets labels
        required_labels preferred_region anti_affinity_keys exposures"""
    assert set(keys.split()) - set(tool["inputSchema"]["properties"]) == set()
    client.refusal("create", "no_capacity", sensitivity="restricted")
    assert client("create", labels={"a": "1"}, ttl_seconds=600)["policy"]["labels"] == {"a": "1"}
