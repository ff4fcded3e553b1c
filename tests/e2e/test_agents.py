"""Agent profiles, with Claude Code's real package and an agent that tells what it was given."""

import json
import os
import shutil

import pytest

from harness import FOREIGN
from hosts import in_namespaces, need_control_groups

KEY = "sk-test-0123456789"
NAMES = ["codex", "claude", "opencode", "pi", "aider", "goose", "commandcode"]
TELLER = """#!/bin/sh
for word in "$@"; do echo "<$word>"; done
echo "key ${ANTHROPIC_API_KEY:+of ${#ANTHROPIC_API_KEY}}, other $GITHUB_TOKEN, $IS_SANDBOX" > told
cat told
test -n "$ANTHROPIC_API_KEY"
"""


@pytest.fixture
def project(sbx):
    """With the teller installed as claude, and two secrets exported."""
    programs = sbx.folder / "tools/bin"
    programs.mkdir(parents=True)
    (programs / "claude").write_text(TELLER)
    (programs / "claude").chmod(0o755)
    sbx.env.update(PATH=f"{programs}:/usr/bin:/bin", ANTHROPIC_API_KEY=KEY, GITHUB_TOKEN="private")
    del sbx.env["SBX_NETWORK"]
    (sbx.folder / "project").mkdir()
    return sbx.folder / "project"


def run(sbx, project, *words, status=0, **options):
    done = sbx("agent", "run", "--json", *words, cwd=project, status=status, **options)
    result = json.loads(done.stdout)
    started = {entry["event"]: entry for entry in sbx.audit(result["sandbox"])}
    return {**result, **started["starting"]["policy"], **started["started"]}


def test_the_real_claude_code_runs_offline(sbx, project):
    prefix = sbx.folder / "npm"
    package = prefix / "lib/node_modules/@anthropic-ai/claude-code"
    shutil.copytree(FOREIGN / "claude-code", package)
    (prefix / "bin").mkdir()
    (prefix / "bin/claude").symlink_to(os.path.relpath(package / "cli.js", prefix / "bin"))
    env = {"PATH": f"{prefix}/bin:{os.path.dirname(shutil.which('node'))}:/usr/bin:/bin"}
    result = run(sbx, project, "Claude Code", "--offline", "--", "--version", env=env)
    version = json.loads((package / "package.json").read_text())["version"]
    assert (result["stdout"], result["network"]) == (f"{version} (Claude Code)\n", "off")
    assert sbx("job", "--", "claude", env=env, cwd=project, status=127)


def test_every_row_is_whole(sbx, project):
    agents = json.loads(sbx("agent", "list", "--json").stdout)["agents"]
    assert [agent["name"] for agent in agents] == NAMES
    assert [agent["name"] for agent in agents if agent["installed"]] == ["claude"]
    for agent in agents:
        assert all(agent[key] for key in ("executable", "image", "resources", "hosts", "secrets"))
    assert "not installed: npm install -g @openai/codex" in sbx("agent", "list").stdout
    assert "npm install" in sbx("agent", "run", "codex", cwd=project, status=127).stderr
    assert "did you mean codex?" in sbx("agent", "run", "codx", status=125).stderr


def test_all_that_decides_isolation_can_be_declared(sbx, project):
    words = ["agent", "run", "--json", "codex", "--generated-code"]
    sbx(*words, "--offline", cwd=project, status=127)
    refusal = sbx(*words, "--offline", "--needs-secrets", cwd=project, status=125).stdout
    assert "generated_code needs_secrets" in refusal


def test_it_gets_its_task_hosts_secrets_and_limits(sbx, project):
    words = ["claude", "--task", "- say 'hi'; $(x)", "--allow", "more.test", "--", "--model", "m"]
    result = run(sbx, project, *words)
    assert result["stdout"].splitlines() == [
        *("<--dangerously-skip-permissions>", "<--model>", "<m>", "<-p>", "< - say 'hi'; $(x)>"),
        f"key of {len(KEY)}, other , 1",
    ]
    assert result["network"] == "allowlist"
    assert {"more.test", "api.anthropic.com"} < set(result["traffic"]["allow"])
    assert (result["agent_id"], result["memory_mib"]) == ("claude", 4096)
    assert [change["path"] for change in result["changes"]] == ["told"]
    assert not (project / "told").exists()


@pytest.mark.parametrize(
    "words, env, file, network",
    [
        (["--preset", "node-dev"], {}, "", "allowlist"),
        (["--preset", "offline"], {}, "", "off"),
        ([], {"SBX_NETWORK": "off"}, "", "off"),
        ([], {}, "network: off", "off"),
        ([], {}, "network: blocklist", "allowlist"),
    ],
)
def test_a_profile_gives_way_to_the_users_policy(sbx, project, words, env, file, network):
    (project / ".sbx.yaml").write_text(file)
    assert run(sbx, project, "claude", *words, env=env)["network"] == network


def test_only_limits_that_were_asked_for_are_a_must(sbx, project):
    prefix = in_namespaces("mount -t tmpfs -o ro none /sys/fs/cgroup")
    gaps = run(sbx, project, "claude", prefix=prefix)["unenforced"]
    assert [gap.partition(":")[0] for gap in gaps[:2]] == ["cpu_millis", "memory_mib"]
    sbx("agent", "run", "claude", "--memory-mib", 512, prefix=prefix, cwd=project, status=125)


def test_an_mcp_client_gets_no_secret_or_network_of_its_own(sbx, project, connect):
    need_control_groups(sbx)
    client = connect(cwd=project)
    (resource,) = client.result("resources/read", uri="sandbox://agents")["contents"]
    assert [agent["name"] for agent in json.loads(resource["text"])["agents"]] == NAMES
    assert [agent["name"] for agent in client("agent_list")["agents"]] == NAMES
    result = client("agent_run", agent="claude", task="go", fails=True)
    assert result["stdout"].endswith("key , other , 1\n") and result["network"] == "off"
    assert "Only the user can pass one on" in result.text
    assert client("changes", sandbox=result["sandbox"])["changes"][0]["path"] == "told"
    for asked in {"network": "allowlist"}, {"secret": ["ANTHROPIC_API_KEY"]}, {"allow": ["a.test"]}:
        assert client("agent_run", agent="claude", fails=True, **asked)["error"]["code"] == "denied"

    sbx.config.parent.mkdir(parents=True)
    sbx.config.write_text(
        "network: allowlist\nallow: [model.test]\ndefault_presets: [keys]\n"
        "presets: {keys: {secret: [ANTHROPIC_API_KEY], memory_mib: 512}}"
    )
    granted = connect(cwd=project)("agent_run", agent="claude", task="go")
    started = {entry["event"]: entry for entry in sbx.audit(granted["sandbox"])}
    assert started["started"]["traffic"]["allow"] == ["model.test"]
    assert started["starting"]["policy"]["memory_mib"] == 512
