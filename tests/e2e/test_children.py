"""A child has its parent's policy, and can only tighten it."""

import pytest

from families import Member, all_have_ended, founder, running
from harness import wait_until
from workspaces import Project, both_modes

LOOSER = [
    ("--network", "blocklist"),
    ("--allow", "other.invalid"),
    ("--allow", "two.invalid"),
    ("--allow", "*.one.invalid"),
    ("--publish", "8000:0"),
    ("--workspace", "../shared"),
    ("--workspace-mode", "direct"),
    ("--ro", "/etc"),
    ("--rw", "../shown"),
    ("--inject", "file:~/file"),
    ("--secret", "PATH"),
    ("--mirror-env", "full"),
    ("--preset", "node-dev"),
    ("--pids", "201"),
    ("--image", "oci:."),
    ("--backend", "wine"),
]


def test_a_child_has_its_parents_policy_and_cannot_loosen_it(sbx):
    project = Project(sbx, "echo host | tee file private; mkdir ../shown ../shared")
    flags = ["--ro", "../shown", "--rw", "../shared", "--deny", "private", "--pids", 200]
    flags += ["--preset", "python-dev", "--env", "LEVEL=1", "--secret", "TOKEN"]
    flags += ["--network", "allowlist", "--allow", "one.invalid", "--allow", "*.two.invalid"]
    status = project.json("create", "--workspace", ".", *flags, env={"TOKEN": "a-long-secret"})
    parent = Member(project, status)
    parent.sh("echo parent > file")
    for looser in LOOSER:
        project.error("create", "--parent", parent.id, *looser, status=1, code="denied")
    parent.error("fork", "--network", "on", status=1, code="denied")
    assert running(sbx) == {parent.id}

    child = Member(project, project.json("create", "--parent", parent.id))
    assert child.status["parent"] == parent.id
    assert child.status["policy"] == parent.status["policy"]
    assert child.sh("cat file; echo $LEVEL ${#TOKEN}; ! cat private").split() == ["host", "1", "13"]

    tighter = ("--pids", 50, "--ro", "../shared", "--allow", "a.two.invalid:1", "--env", "LEVEL=2")
    (fork,) = parent.fork(1, *tighter)
    assert fork.status["resources"]["pids"] == 50
    assert fork.sh("cat file; echo $LEVEL; ls ../shared; ! touch ../shared/x") == "parent\n2"
    (started,) = [entry for entry in sbx.audit(fork.id) if entry["event"] == "started"]
    assert started["traffic"]["allow"] == ["a.two.invalid:1"]
    assert fork.fork(1, "--offline")[0].status["network"] == "off"
    fork.error("fork", "--allow", "one.invalid", status=1, code="denied")


@both_modes
def test_a_fork_can_be_denied_what_its_parent_made(anyone, mode):
    project = Project(anyone, "echo host | tee file old.pem")
    parent = founder(project, mode=mode)
    parent.sh("mkdir keys; echo parent | tee keys/new.pem keys/list made file")
    (child,) = parent.fork(1, "--deny", "*.pem", "--deny", "made")
    (grandchild,) = child.fork()
    (reader,) = parent.fork(1, "--preset", "read-only", "--deny", "*.pem")
    for each in (child, grandchild):
        assert each.sh("cat file keys/new.pem old.pem made || :") == "parent"
        assert each.changes() == {"file": "modified", "keys/list": "added"}
    assert reader.sh("cat file made keys/new.pem || :; ! touch other") == "parent\nparent"
    assert reader.fork()[0].sh("cat file keys/new.pem || :") == "parent"
    assert parent.sh("cat keys/new.pem") == "parent"


@pytest.mark.parametrize("allowed", ["10.1.2.3", "localhost:80", "[::1]"])
def test_a_child_cannot_list_a_private_address(sbx, allowed):
    parent = founder(Project(sbx), "--network", "blocklist", "--block", "bad.invalid")
    lists = ("--network", "allowlist", "--allow")
    parent.error("fork", *lists, allowed, status=1, code="denied")
    (child,) = parent.fork(1, *lists, "*.invalid")
    (started,) = [entry for entry in sbx.audit(child.id) if entry["event"] == "started"]
    assert started["traffic"]["block"] == ["bad.invalid"]


def test_what_is_said_of_a_sandboxs_files_goes_where_they_go(sbx):
    parent = founder(Project(sbx), "--sensitivity", "internal", "--generated-code")
    as_child = ("create", "--parent", parent.id, "--sensitivity")
    sbx.error(*as_child, "public", status=1, code="denied")
    child = Member(parent.project, sbx.json(*as_child, "internal"))
    assert "confidential generated_code" in sbx.error(
        *as_child, "confidential", status=125, code="no_capacity"
    )
    child("checkpoint", "generated")
    assert "generated_code open_network" in sbx.error(
        "create", "--from", "generated", "--network", "on", status=125, code="no_capacity"
    )

    secret = founder(parent.project, "--sensitivity", "confidential")
    secret("checkpoint", "secret")
    heir = sbx.json("create", "--from", "secret", "--sensitivity", "public")
    for each in (heir, secret.fork()[0].status):
        refusal = sbx("tunnel", "create", 80, "--sandbox", each["sandbox"], status=1)
        assert "confidential" in refusal.stderr


def test_a_parent_is_not_idle_while_it_has_a_child(sbx):
    brief = {"SANDBOX_MCP_IDLE_MINUTES": "0.02"}
    project = Project(sbx)
    parent = Member(project, project.json("create", env=brief))
    child = Member(project, project.json("create", "--parent", parent.id))
    child.sh("sleep 1.5")
    wait_until(lambda: all_have_ended(sbx), "both have been idle")
    reasons = [sbx.audit(each.id)[-1]["reason"] for each in (parent, child)]
    assert reasons == ["it was idle for too long"] * 2


def test_a_parents_eval_sums_up_its_forks_which_have_its_gate(sbx):
    parent = founder(Project(sbx))
    first, second = parent.fork(2)
    first.sh("git push --force", status=126)
    second.sh("true")
    children = {each["sandbox"] for each in parent.json("eval", status=None)["children"]}
    assert children == {first.id, second.id}
    assert [each["sandbox"] for each in sbx.json("approvals")["approvals"]] == [first.id]


def test_forks_and_checkpoints_through_a_server_are_their_tenants(sbx, server):
    ours, theirs = (server.client(tenant).env for tenant in ("ours", "theirs"))
    parent = sbx.json("create", env=ours)["sandbox"]
    sbx("exec", "--", "sh", "-c", "echo parent > file", env=ours)
    sbx("checkpoint", "ready", env=ours)
    (fork,) = sbx.json("fork", env=ours)["sandboxes"]
    started = sbx.json("create", "--from", "ready", "--parent", parent, env=ours)
    for each in (fork, started):
        done = sbx("exec", "--sandbox", each["sandbox"], "--", "cat", "file", env=ours)
        assert (each["parent"], done.stdout) == (parent, "parent\n")

    assert sbx.json("checkpoint", "--list", env=theirs)["checkpoints"] == []
    for words in (["--from", "ready"], ["--parent", parent]):
        sbx.error("create", *words, env=theirs, status=1, code="not_found")
    sbx("delete", "--sandbox", parent, env=ours)
    assert sbx.json("list", env=ours)["sandboxes"] == []
