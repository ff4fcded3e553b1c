"""sbx fork, and the changes of several forks on one project."""

import json
import os
import signal

from families import Member, all_have_ended, founder, layers, running
from harness import ROOT, wait_until
from workspaces import Project, both_modes, listed, tree

EDITS = (ROOT / "tests/random_edits.py").read_text()
EDIT = 'umask 022; python3 -c "$@"'
DIGEST = (
    "tar c --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --hard-dereference . | cksum"
)
FILES = "mkdir lib; for name in a b c lib/d; do echo host > $name; done"


@both_modes
def test_of_three_forks_two_apply_cleanly_and_the_third_conflicts(anyone, mode):
    project = Project(anyone, FILES)
    parent = founder(project, mode=mode)
    parent.sh("echo parent > c; mkdir new; echo parent > new/e; rm lib/d")
    first, second, third = parent.fork(3)
    first.sh("echo first > a; echo first >> c")
    second.sh("echo second > b; echo second >> new/e")
    third.sh("echo third > a")
    assert [each.sh("cat a") for each in (parent, first, second)] == ["host", "first", "host"]
    assert (project / "c").read_text() == "host\n"

    overlap = [{"path": "a", "sandboxes": sorted([first.id, third.id])}]
    assert parent.json("changes")["overlaps"] == third.json("changes")["overlaps"] == overlap
    assert second.json("changes")["overlaps"] == []
    assert first.id in third("changes").stdout

    first("apply")
    assert listed(second.json("apply")["applied"]) == {"b": "modified", "new/e": "modified"}
    assert "the host changed a " in project.conflict("--sandbox", third.id)
    assert project.host("cat a b c new/e; ls lib").split() == [
        *("first", "second", "parent", "first", "parent", "second")
    ]
    assert parent.changes() == first.changes() == second.changes() == {}


def test_applying_children_takes_what_does_not_overlap_and_names_the_rest(sbx):
    project = Project(sbx, f"{FILES}; echo '*.pyc' > .gitignore").commit()
    parent = founder(project)
    parent.sh("echo parent > note; echo parent > draft")
    first, second, third, deleted = parent.fork(4, "--name", "try")
    first.sh("echo first > a; echo first > lib/d; rm draft; echo 1 > cache.pyc")
    second.sh("echo second > b; echo second > c; echo 2 > cache.pyc")
    third.sh("echo third > a; echo third >> note")
    deleted.sh("echo deleted > b")
    deleted("delete")
    project.host("echo user > c")

    done = parent.json("apply", "--children", status=1)
    assert {each["path"]: (each["reason"], each["sandboxes"]) for each in done["conflicts"]} == {
        "a": ("overlap", sorted([first.id, third.id])),
        "c": ("host", [second.id]),
    }
    assert {each["path"] for each in done["held_back"]} == {"cache.pyc"}
    assert deleted.id in done["notes"][0]
    assert project.host("cat a b c lib/d note; ls draft 2>&- || echo gone").split() == [
        *("host", "second", "user", "first", "parent", "third", "gone")
    ]

    parent("stop")
    assert "--child" in parent.error("apply", "--children", status=1, code="not_found")
    assert listed(parent.json("apply", "--child", "try-3")["applied"]) == {"a": "modified"}


def test_ignored_files_are_folded_for_each_child_apart(sbx):
    parent = founder(Project(sbx, "echo out > .gitignore").commit())
    children = parent.fork(2)
    for child in children:
        child.sh("mkdir out; cd out; for n in 1 2 3 4 5 6; do touch $1-$n; done", child.id)
    shown = parent("apply", "--children").stdout
    assert all(f"6 files; {child.id}" in shown for child in children), shown


@both_modes
def test_random_edits_over_many_layers_arrive_whole(anyone, mode):
    project = Project(anyone)
    project.host(EDIT, EDITS, "layers", "50")
    project.host("cp -a . ../expected")
    expected = Project(anyone, name="expected")
    sandbox = founder(project, mode=mode)
    for seed in range(11 if mode == "overlay" else 2):
        expected.host(EDIT, EDITS, str(seed), "8")
        sandbox.sh(EDIT, EDITS, seed, 8)
        if seed == 4:
            sandbox("apply")
            assert tree(project.path) == tree(expected.path)
        (sandbox,) = sandbox.fork()
    if mode == "overlay":
        holding = anyone.home / "runs" / sandbox.id / "workspace/layers.json"
        assert len(json.loads(holding.read_text())["parts"]["files"]) == 3, "nine became one"
    assert sandbox.sh(DIGEST) == expected.host(DIGEST)
    anyone("stop", "--all")
    anyone("gc")
    sandbox("apply")
    assert tree(project.path) == tree(expected.path)
    assert sandbox.changes() == {}


def test_a_fork_has_its_parents_home_and_empty_workspace_but_not_its_processes(anyone):
    project = Project(anyone, "echo hidden > key")
    parent = Member(project, project.json("create", "--inject", "key:~/.config/key"))
    parent.sh("echo 1 > ~/tool; echo 2 > /tmp/note; mkdir d; echo 3 > d/file; chmod 0 d/file d")
    parent.sh("git config --global user.name Inside")
    with anyone.spawn("exec", "--", "sh", "-c", "echo up; exec sleep 600") as long:
        assert long.stdout.readline() == b"up\n"
        result = parent.json("fork")
        assert b"ended the sandbox's processes" in long.communicate(timeout=60)[1]
    assert "processes were ended" in result["notes"][0]
    child = Member(project, result["sandboxes"][0])
    assert child.status["parent"] == parent.id and child.status["state"] == "running"
    assert child.changes() == {"d/file": "added"}

    child.sh("chmod 700 d; chmod 600 d/file; echo child >> ~/tool; rm /tmp/note")
    (grandchild,) = child.fork()
    assert grandchild.sh("cat ~/tool d/file ~/.config/key; ls /tmp/note || :").split() == [
        *("1", "child", "3", "hidden")
    ]
    assert grandchild.sh("git config user.name") == "Inside"
    assert parent.sh("cat ~/tool /tmp/note; ! pgrep sleep").split() == ["1", "2"]
    stored = [path for path in anyone.home.glob("layers/*/.config/key") if path.read_bytes()]
    assert stored == [], "an injected file is never kept"


def test_commits_from_before_and_after_a_fork_come_back(sbx):
    project = Project(sbx, FILES).commit()
    project.host("echo a >> lib/d; git commit -qam second")
    parent = Member(project, project.json("create", "--workspace", "lib"))
    parent.sh("echo parent > d; git commit -qam parent")
    (child,) = parent.fork()
    project.host("git commit -q --allow-empty -m later")
    child.sh("echo child > e; git add e; git commit -qm child")
    (commit,) = child.json("apply", "--commits")["commits"]
    log = project.host("git log --format=%s $1", commit["ref"])
    assert log.split() == ["child", "parent", "second", "first"]


def test_an_applied_file_follows_the_host_again_though_it_is_sealed(anyone):
    project = Project(anyone, FILES)
    parent = founder(project)
    parent.sh("echo parent | tee a lib/d b")
    result = parent.json("fork")
    assert "not frozen" in result["notes"][1]
    parent("apply")
    project.host("echo user | tee lib/d c; rm a")
    assert parent.sh("cat lib/d b c; ls a || :").split() == ["user", "parent", "user"]
    assert parent.changes() == {}
    assert "the host changed a, lib/d" in project.conflict(
        "--sandbox", result["sandboxes"][0]["sandbox"]
    )


def test_a_disk_limit_counts_the_layers(sbx):
    parent = founder(Project(sbx), "--disk-mib", 8)
    parent.sh("head -c 3M /dev/zero > big; head -c 2M /dev/zero > ~/big")
    (child,) = parent.fork()
    for each in (parent, child):
        assert each.sh("echo more > small; cat big ~/big | wc -c") == str(5 << 20)
        each.sh("head -c 4M /dev/zero > /tmp/too-much", status=1)
    assert child.changes() == {"big": "added", "small": "added"}


def test_a_family_ends_with_its_parent_and_gc_takes_its_layers(sbx):
    project = Project(sbx, FILES)
    parent = founder(project)
    parent.sh("echo parent > a; echo parent > ~/tool")
    first, second = parent.fork(2)
    (grandchild,) = first.fork()
    first("stop")
    assert {path.name for path in sbx.home.glob("live/*")} == {parent.id, second.id}
    assert sbx.audit(grandchild.id)[-1]["reason"] == "its parent ended"

    os.kill(parent.status["supervisor_pid"], signal.SIGKILL)
    wait_until(lambda: all_have_ended(sbx), "the children have ended")
    sbx("gc")
    assert len(layers(sbx)) == 1, "the workspace's, which the runs still need"
    assert parent.changes() == grandchild.changes() == {"a": "modified"}
    assert len(sbx.json("gc", "--older-than", 0)["layers_removed"]) == 1
    assert layers(sbx) == set()


def test_a_kill_at_any_moment_of_a_fork_loses_no_change(sbx):
    project = Project(sbx, FILES)
    for steps in range(3):
        parent = founder(project)
        parent.sh("echo parent > a; rm b; echo parent > ~/tool")
        before = len(layers(sbx))
        with sbx.spawn("fork", "--sandbox", parent.id) as fork:
            while len(layers(sbx)) < before + steps + 1 and fork.poll() is None:
                pass
            os.kill(parent.status["supervisor_pid"], signal.SIGKILL)
            fork.communicate(timeout=60)
        wait_until(lambda: all_have_ended(sbx), "the family has ended")
        sbx("gc")
        assert parent.changes() == {"a": "modified", "b": "removed"}


def test_what_cannot_be_forked_is_refused_with_its_processes_running(sbx):
    project = Project(sbx, FILES)
    flags = ("--workspace", ".", "--workspace-mode", "direct", "--name", "try-2")
    direct = Member(project, project.json("create", *flags, "--", "sleep", "600"))
    assert "direct" in direct.error("fork", status=125, code="unsupported")
    direct.error("fork", "--count", 2, "--name", "try", status=1, code="conflict")
    direct.error("fork", "--count", 65, status=2, code="invalid_request")
    assert direct.sh("pgrep -c sleep") == "1"
    assert running(sbx) == {direct.id}


def test_an_agent_forks_and_keeps_its_own_sandbox_as_the_default(sbx, connect):
    client = connect()
    parent = client("create")["sandbox"]
    client("exec", command="echo parent > file")
    forks = [each["sandbox"] for each in client("fork", count=2)["sandboxes"]]
    assert client("exec", command="cat file", sandbox=forks[1])["stdout"] == "parent\n"
    assert client("checkpoint", name="ready")["sandbox"] == parent
    assert [each["name"] for each in client("checkpoint", list=True)["checkpoints"]] == ["ready"]
    client("create", **{"from": "ready"})
    assert client("exec", command="cat file")["stdout"] == "parent\n"
    assert client.close() == 0
    assert running(sbx) == set()


def test_on_wine_forks_have_the_copied_workspace_and_a_checkpoint_gets_a_new_copy(sbx):
    project = Project(sbx, f"{FILES}; echo host > old")
    parent = founder(project, "--backend", "wine", mode="auto")
    parent("exec", "--cmd", r"echo parent> c & del old & echo tool> C:\tool")
    for tighter in (("--deny", "a"), ("--pids", 9)):
        parent.error("fork", *tighter, status=125, code="unsupported")
    project.host(r"echo user > lib/d")
    first, second = parent.fork(2)
    first("exec", "--cmd", "echo first> a & del b")
    second("exec", "--cmd", "echo second> b & echo second>> c")
    parent("exec", "--cmd", "echo later> later")
    assert parent.changes() == {"c": "modified", "old": "removed", "later": "added"}

    done = parent.json("apply", "--children", status=1)
    assert [(each["path"], each["reason"]) for each in done["conflicts"]] == [("b", "overlap")]
    assert project.host("ls; cat a c lib/d").split() == [
        *("a", "b", "c", "lib", "first", "parent", "second", "user")
    ]

    parent("checkpoint", "ready")
    child = Member(project, project.json("create", "--parent", parent.id, "--from", "ready"))
    seen = child("exec", "--cmd", r"dir /b & type lib\d C:\tool").stdout.split()
    assert sorted(seen) == ["a", "b", "c", "lib", "tool", "user"]
    assert child.changes() == {}
