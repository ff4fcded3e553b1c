"""apply: conflicts, what it holds back or drops, and being killed."""

import itertools
import os
import subprocess

import pytest

from hosts import IS_ROOT, UNUSED_ID
from workspaces import Project, both_modes, listed, tree

FILES = "mkdir d; for f in f other d/g; do echo old > $f; done"


@both_modes
def test_what_the_host_changed_since_is_a_conflict(anyone, mode):
    cases = [
        ("echo new > f", "echo OLD > f", "f"),
        ("echo new > f", "cp -p f x; echo OLD > f; touch -r x f", "f"),
        ("echo new > f", "rm f", "f"),
        ("echo new > f", "chmod +x f", "f"),
        ("rm f", "echo host > f", "f"),
        ("echo new > n", "echo host > n", "n"),
        ("rm -r d", "echo host > d/g", "d/g"),
        ("echo new > d/n", "rm -r d", "d"),
        ("echo new > d/g", "mkdir ../out; mv d/g ../out; rmdir d; ln -s ../out d", "d"),
        ("mkdir e; echo new > e/g", "mv d e", "e/g"),
    ]
    for number, (inside, outside, path) in enumerate(cases):
        project = Project(anyone, FILES, name=f"{number}/project")
        project.job(f"{inside}; echo new > other", mode=mode)
        project.host(outside)
        assert f"the host changed {path}" in project.conflict(), (inside, outside)
        assert any(change.get("conflict") for change in project.json("changes")["changes"])
        project("apply", "other")
        assert (project / "other").read_text() == "new\n"


@both_modes
@pytest.mark.parametrize("outside", ["echo host > d/g", "rm d/g", "mv d ../was; mv ../older d"])
def test_a_host_edit_while_the_command_runs_is_a_conflict(sbx, mode, outside):
    project = Project(sbx, f"{FILES}; mkdir ../older; echo older > ../older/g")
    words = ("--workspace-mode", mode, "--apply", "echo new >> d/g; echo ready; read x")
    with sbx.spawn("job", *words, cwd=project.path) as job:
        assert job.stdout.readline() == b"ready\n"
        project.host(outside)
        before = tree(project.path)
        errors = job.communicate(b"\n")[1]
    assert job.returncode == 125 and b"the host changed d/g" in errors
    assert tree(project.path) == before


@both_modes
def test_a_host_edit_is_no_conflict_only_if_the_sandbox_saw_it(sbx, mode):
    project = Project(sbx, FILES)
    project.create(mode=mode)
    project.exec("echo first >> f; : >> d/g")
    project.host("echo host | tee -a f other d/g")
    project.exec("sed -i s/old/new/ f other")
    assert project.changes() == {"f": "modified", "other": "modified"}
    assert "the host changed f " in project.conflict()
    project("apply", "other")
    project.exec("echo again >> other")
    project("apply", "other")
    assert (project / "other").read_text() == "new\nhost\nagain\n"
    project.host("echo later >> other")
    assert project.changes() == {"f": "modified"}


@both_modes
def test_a_file_that_the_host_removed_after_the_command_stays_removed(sbx, mode):
    project = Project(sbx, FILES)
    project.create(mode=mode)
    project.exec("sed -i s/old/new/ f")
    project.host("rm f")
    assert "the host changed f " in project.conflict()


@both_modes
def test_what_the_sandbox_never_saw_is_not_removed(sbx, mode):
    project = Project(sbx, f"{FILES}; mkdir ../older; touch ../older/h")
    project.create(mode=mode)
    project.exec("rm -r d f; mkdir f")
    project.host("mv d ../was; mv ../older d")
    project("apply")
    project.host("touch f/h")
    project.exec("true")
    assert project.changes() == {} and {"d/h", "f/h"} < set(tree(project.path))


def test_a_replaced_project_folder_is_a_conflict(sbx):
    project = Project(sbx, FILES)
    project.job("touch n")
    project.host("cd ..; mv project was; mkdir project")
    assert "no longer the folder" in project.conflict()


@both_modes
def test_links_special_files_setuid_and_git_stay_harmless(anyone, mode):
    project = Project(anyone, "mkdir ../out; echo old > ../out/f; ln -s ../out out").commit()
    result = project.job(
        "rm out; mkdir out; echo new > out/f; ln -s ../out up; mkfifo pipe; echo 1 > tool;"
        "chmod 6755 tool; echo 1 > .git/hooks/pre-commit; git init -q sub; echo 1 > sub/f;"
        "mkdir .GIT; echo 1 > .GIT/config; mkdir -p $(seq -s/ 200)",
        "--apply",
        mode=mode,
    )
    assert tree(anyone.folder / "out") == {"f": (0o644, b"old\n")}
    found = tree(project.path)
    assert (found["out/f"], found["up"]) == ((0o644, b"new\n"), "../out")
    assert found["tool"][0] == 0o755 and "sub/f" in found
    assert [change["path"][:4] for change in result["dropped"]] == ["1/2/", "pipe"]
    for path in ("pipe", ".git/hooks/pre-commit", "sub/.git", ".GIT"):
        assert not os.path.lexists(project / path)


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_wait_for_the_flag(sbx, in_git):
    project = Project(sbx, "echo 1 > kept.log")
    if in_git:
        project.commit()
    project.host(r"printf '*.log\nbuild/\n' > .gitignore")
    project.job("mkdir build; cd build; touch $(seq 9); cd ..; : > .gitignore; touch x.log; rm k*")
    assert "build/…  (9 files; ignored by git)" in project("changes").stdout
    result = project.json("apply")
    assert set(listed(result["applied"])) == {".gitignore", *["kept.log"] * in_git}
    assert len(result["held_back"]) == 11 - in_git and not (project / "build").exists()
    assert len(project.json("apply", "--ignored")["applied"]) == 11 - in_git


def test_what_the_host_would_execute_waits_until_it_is_named(sbx):
    project = Project(sbx, "mkdir tools conf; touch tools/check .envrc; ln -s conf .idea").commit()
    project.host(
        "git config include.path ../shared.ini; ln -s ../../tools/check .git/hooks/pre-push"
    )
    project.host("git config core.hooksPath ./my-hooks/")
    held = [".sbx.yaml", ".vscode/tasks.json", "src/.Claude/settings.json", ".mcp.json", "conf/run"]
    held += ["tools/check", "my-hooks/post-merge", "shared.ini", "bare/HEAD"]
    script = "".join(f"mkdir -p $(dirname {path}); echo '#' > {path};" for path in held)
    project.job(f"{script} rm .envrc; touch src/main.c")
    for words in (["--ignored"], ["."], ["src", "tools"]):
        project("apply", *words)
        assert set(project.changes()) == {*held, ".envrc"}
    assert (project / "src/main.c").exists() and not (project / ".vscode").exists()
    assert ".vscode/tasks.json  (editor settings)" in project("apply").stdout

    sbx("apply", "../.vscode/", project / ".mcp.json", ".Claude/settings.json", cwd=project / "src")
    assert set(project.changes()) == {*held[4:], ".sbx.yaml", ".envrc"}
    assert "no change to nope" in project.error("apply", "nope", status=1, code="not_found")
    assert "outside" in project.error("apply", "../x", status=2, code="invalid_request")


def test_what_leads_to_a_hook_or_to_settings_is_held_back_too(sbx):
    project = Project(sbx, "mkdir -p x/hooks conf; touch check; ln -s x tools").commit()
    project.host("git config core.hooksPath tools/hooks; ln -s ../../check x/hooks/pre-push")
    project.host("git config include.path ../conf/a; git config -f conf/a include.path b")
    project.host("ln -s not-yet .envrc; ln -s .zshrc .zshrc")
    script = "rm tools; mkdir -p tools/hooks; echo '#' | tee check conf/b not-yet tools/hooks/h x/f"
    result = project.job(script, "--apply")
    held = {"check", "conf/b", "not-yet", "tools", "tools/hooks/h"}
    assert (set(listed(result["held_back"])), set(listed(result["applied"]))) == (held, {"x/f"})
    script = "echo 1 > x/f; if (echo 1 > check); then exit 9; fi"
    project.job(script, mode="direct")


def test_a_link_cannot_stand_in_for_a_guarded_files_folder(sbx):
    project = Project(sbx).commit()
    project.host("git config core.hooksPath tools/hooks")
    script = (
        "mkdir -p x/hooks; touch x/config.toml x/hooks/post-merge; ln -s x .cargo; ln -s x tools"
    )
    assert set(listed(project.job(script, "--apply")["held_back"])) == {".cargo", "tools"}
    assert listed(project.json("apply", ".cargo")["applied"]) == {".cargo": "added"}


def test_a_folder_that_keeps_files_is_not_replaced(sbx):
    project = Project(sbx, "mkdir -p d/.git e; touch d/f d/.git/HEAD e/f e/.envrc")
    result = project.job("rm -r d e; touch d", "--apply")
    assert set(listed(result["held_back"])) == {"d", "e/.envrc"}
    assert set(tree(project.path)) == {"d", "e", "e/.envrc"}


def test_job_applies_only_on_success(sbx):
    project = Project(sbx)
    failed = project("job", "--apply", "touch f; exit 3", status=3)
    assert "sbx apply" in failed.stderr and tree(project.path) == {}
    passed = project("job", "--apply", "touch f; echo out")
    assert passed.stdout == "out\n" and "Applied 1 change" in passed.stderr
    assert (project / "f").exists()


def test_parallel_applies_take_turns(sbx):
    project = Project(sbx)
    runs = [project.job(f"echo {n} > shared; touch own{n}")["sandbox"] for n in range(6)]
    applies = [sbx.spawn("apply", "--sandbox", run) for run in runs]
    statuses = [(apply.communicate(), apply.returncode)[1] for apply in applies]
    assert sorted(statuses) == [0, 1, 1, 1, 1, 1]
    assert set(tree(project.path)) == {"shared", f"own{statuses.index(0)}"}
    assert (project / "shared").read_text() == f"{statuses.index(0)}\n"


def test_one_unwritable_folder_stops_it_all(sbx, user):
    project = Project(user.take_over(sbx), FILES)
    project.job("echo new | tee a f; rm d/g")
    project.host("chmod a-w d")
    before = tree(project.path)
    assert "nothing was applied" in project.error("apply", status=1, code="denied")
    assert tree(project.path) == before


@pytest.mark.skipif(not IS_ROOT, reason="only root can write in another user's project")
@both_modes
def test_root_leaves_a_users_project_theirs(sbx, user, mode):
    project = Project(sbx, FILES)
    user.own(project.path)
    project.job("echo new > f; mkdir n; touch n/f", "--apply", mode=mode)
    assert {path.lstat().st_uid for path in project.path.rglob("*")} == {UNUSED_ID}
    assert (project / "n/f").exists()


def kill_at(call, number):
    """A command prefix that kills sbx as it enters that system call for the numberth time."""
    inject = f"inject={call}:signal=KILL:when={number}"
    return {
        "prefix": ["strace", "-qqo/dev/null", "-e", f"trace={call}", "-e", inject],
        "env": {"ASAN_OPTIONS": "detect_leaks=0"},  # it needs ptrace itself
        "status": None,
    }


MIXED = "echo new > f; rm -r d other; echo new > d; mkdir -p other n/n; echo new > n/n/f; ln -s f l"


@pytest.mark.parametrize("call", ["/^rename(at2?)?$", "renameat", "unlinkat", "sendfile", "write"])
def test_a_kill_at_any_step_is_recovered_from(anyone, call):
    expected = tree(Project(anyone, f"{FILES}; {MIXED}", name="expected").path)
    for number in itertools.count(1):
        project = Project(anyone, FILES, name=str(number))
        before = tree(project.path)
        project.job(MIXED)
        if project("apply", **kill_at(call, number)).returncode == 0:
            break
        assert (project / "f").read_text() in ("old\n", "new\n")
        if number % 2:
            project("gc")
            assert tree(project.path) in (before, expected)
        project("apply")
        assert tree(project.path) == expected and project.changes() == {}
    assert number > 2


def test_recovery_keeps_what_the_host_wrote_meanwhile(sbx):
    project = Project(sbx, FILES)
    project.job("echo new | tee d/g f other")
    assert project("apply", **kill_at("renameat", 2)).returncode != 0
    assert "interrupted" in project("changes").stdout
    project.host("echo host > f")
    assert "the host changed f " in project.error("apply", status=1, code="conflict")
    assert (
        subprocess.check_output(["cat", "d/g", "f", "other"], cwd=project.path)
        == b"new\nhost\nnew\n"
    )
    assert set(tree(project.path)) == {"d", "d/g", "f", "other"}


def test_an_agent_applies_but_releases_nothing(sbx, connect):
    project = Project(sbx, "echo '*.log' > .gitignore").commit()
    project.job("touch f x.log .mcp.json")
    agent = connect(cwd=project.path)
    assert len(agent("changes")["changes"]) == 3
    assert "new file mode" in agent("changes", patch=True).text
    assert agent("apply", paths=[".mcp.json", "x.log"])["applied"] == []
    agent.refusal("apply", "denied", ignored=True)
    elsewhere = connect(cwd=Project(sbx, name="other").path)
    run = project.json("changes")["sandbox"]
    assert "outside the allowed roots" in elsewhere.refusal("apply", "denied", sandbox=run)
    assert listed(agent("apply")["applied"]) == {"f": "added"}
    assert set(tree(project.path)) == {".gitignore", "f"}
    assert [entry["applied"] for entry in sbx.audit(run) if entry["event"] == "apply"] == [0, 1]

    for edit in (": > .gitignore", "rm .gitignore", "echo '!x.log' >> .gitignore"):
        project.job(f"touch x.log; {edit}")
        assert agent("apply")["applied"] == []
    project.job("sed -i '1i *.tmp' .gitignore")
    assert listed(agent("apply")["applied"]) == {".gitignore": "modified"}
