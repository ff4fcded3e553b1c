"""Presets and secrets, as the command line and an MCP client meet them."""

import pytest

from workspaces import Project

SECRET = 's3cr3t-"value"-é'
OWN = """\
presets:
  ci:
    summary: Our builds
    use: node-dev
    timeout: 10m
    env: [CI=1]
    deny: [private]
  publish:
    secret: TOKEN
"""


def configure(sbx, text):
    sbx.config.parent.mkdir(parents=True)
    sbx.config.write_text(text)


def test_presets_are_listed_with_the_users_own(sbx):
    configure(sbx, OWN)
    presets = {preset["name"]: preset for preset in sbx.json("presets")["presets"]}
    built_in = ["node-dev", "python-dev", "full-dev", "git-only", "read-only", "offline"]
    assert list(presets) == [*built_in, "ci", "publish"]
    assert presets["ci"]["rules"]["deny"] == ["**/.env", "**/.env.*", "private"]
    assert "Our builds (yours)" in sbx("presets").stdout


def test_a_variable_adds_presets_and_replaces_the_files(sbx):
    configure(sbx, OWN)
    env = {"SBX_PRESETS": "{ci: {pids: 9}, more: {use: [ci]}}"}
    rules = {each["name"]: each["rules"] for each in sbx.json("presets", env=env)["presets"]}
    assert rules["more"]["pids"] == 9 and "deny" not in rules["ci"] and "publish" in rules
    env = {"SBX_PRESETS": "ci: {pid: 9}"}
    why = sbx.error("presets", env=env, status=2, code="invalid_request")
    assert "SBX_PRESETS: ci.pid" in why and "pids?" in why


def test_presets_compose_in_a_job(sbx):
    configure(sbx, OWN)
    project = Project(sbx, "echo 1 | tee .env private public mine; echo 'deny: mine' > .sbx.yaml")
    flags = ("--preset", "ci", "--preset", "read-only")
    script = "echo $CI; grep -ls 1 .env private public mine || :; touch f"
    result = project.json("job", *flags, script, status=1, env={"SBX_NETWORK": "on"})
    assert (result["stdout"], result["network"]) == ("1\npublic\n", "off")
    refusal = project.error("job", *flags, "--network", "on", "true", status=125, code="denied")
    assert "refuse any network" in refusal


def test_a_read_only_preset_refuses_a_way_to_write(sbx):
    flags = ("--preset", "read-only", "--rw", ".")
    assert "writable" in Project(sbx).error("job", *flags, "touch x", status=125, code="denied")


def test_a_repositorys_denials_hold_wherever_sbx_is_run(sbx):
    project = Project(
        sbx,
        "git init -q; mkdir src; echo 1 | tee a b src/c; echo 'deny: [b, src/c]' > .sbx.yaml;"
        "echo 'workdir: C:/w' > src/.sbx.yaml",
    )
    script = f"cd '{project.path}'; grep -ls 1 a b src/c || :"
    for folder, workspace in [(".", "."), ("src", "."), ("src", ".."), ("..", "project")]:
        assert sbx("job", "--workspace", workspace, script, cwd=project / folder).stdout == "a\n"


def test_a_repositorys_denials_hold_where_no_shell_has_expanded_the_tilde(sbx):
    Project(sbx, "echo 1 | tee a b; echo 'deny: b' > .sbx.yaml")
    elsewhere = Project(sbx, name="elsewhere")
    assert elsewhere("job", "--workspace=~/project", "grep -ls 1 a b || :").stdout == "a\n"


@pytest.mark.parametrize("flag", ["--inject=../other/a:a", "--ro=~/other", "--workspace=~/other"])
def test_no_flag_reaches_past_the_allowed_roots(sbx, flag):
    Project(sbx, "touch a", name="other")
    project = Project(sbx, "touch b")
    env = {"SANDBOX_MCP_ALLOWED_ROOTS": project.path}
    refusal = project.error("job", flag, "true", env=env, status=125, code="denied")
    assert "outside the allowed roots" in refusal
    project("job", "--inject=b:c", "test -f c", env=env)


def test_the_networking_switch_is_judged_as_the_network(sbx):
    project = Project(sbx)
    on, off = (("--windows-sandbox-networking", value) for value in ("enable", "disable"))
    assert project.json("job", *off, "true", env={"SBX_NETWORK": "firewall"})["network"] == "off"
    refusal = project.error("job", "--preset", "offline", *on, "true", status=125, code="denied")
    assert "refuse any network" in refusal
    project("create", "--name", "parent")
    assert "network" in project.error("create", "--parent", "parent", *on, status=1, code="denied")


def test_a_switch_of_a_desktop_is_never_silently_passed_over(sbx):
    flag = "--windows-sandbox-memory-mb"
    assert f"{flag} has no effect on the linux" in Project(sbx)("job", flag, 4096, "true").stderr
    assert flag in sbx.error("create", "--parent=a", flag, 4096, status=2, code="invalid_request")


def test_an_agent_cannot_leave_its_roots_through_the_users_sandbox(sbx, connect):
    ours, other = Project(sbx, name="ours"), Project(sbx, name="other")
    agent = connect(cwd=ours.path)
    for flags in (["--workspace", other.path], ["--workspace", ours.path, "--rw", other.path]):
        sbx("create", *flags)
        assert str(other.path) in str(agent.refusal("exec", "denied", command="true"))
        agent.refusal("copy_out", "denied", guest_path=str(other.path))
        sbx("delete")
    sbx("create", "--workspace", ours.path)
    assert agent("exec", command="pwd")["stdout"] == f"{ours.path}\n"


def test_an_agent_cannot_loosen_through_a_preset(sbx, connect):
    configure(sbx, OWN + "default_presets: read-only\n")
    project = Project(sbx)
    agent = connect(cwd=project.path, env={"TOKEN": SECRET})
    for arguments in ({"preset": ["publish"]}, {"workspace_mode": "auto"}, {"secret": ["TOKEN"]}):
        agent.refusal("create", "denied", workspace=".", **arguments)
    assert agent("create", workspace=".", preset=["ci"])["workspace"]["mode"] == "read-only"


def test_a_secret_is_masked_in_all_that_is_stored(sbx):
    project = Project(sbx)
    project("create", "--secret", "TOKEN", env={"TOKEN": SECRET})
    # The pause puts the halves in two chunks; the rest overflows the result, into a file.
    split = 'printf %.5s "$TOKEN"; sleep 0.1; echo "${TOKEN#?????}"; echo "$TOKEN" >&2'
    result = project.json("exec", f'{split}; yes "$TOKEN" | head -n 400000; printf s3c')
    assert result["stderr"] == "***\n"
    with open(result["stdout_file"]) as file:
        assert file.read() == "***\n" * 400001 + "s3c"
    assert project.json("exec", "-t", "--", "echo", SECRET)["stdout"] == "***\r\n"
    assert "s3cr3t" not in project("exec", "--json", "--", SECRET, status=127).stdout
    assert "s3cr3t" not in project("status", "--json").stdout
    assert project("exec", "printenv TOKEN").stdout == SECRET + "\n"  # which nobody stores
    project("delete")
    stored = [path for path in sbx.home.rglob("*") if path.is_file()]
    assert "audit.jsonl" in [path.name for path in stored]
    assert [path for path in stored if b"s3cr3t" in path.read_bytes()] == []
