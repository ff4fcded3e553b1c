"""What is denied stays denied, and git works around it."""

import pytest

from workspaces import Project, tree

WRITABLE = ["overlay", "copy", "direct"]
every_mode = pytest.mark.parametrize("mode", [*WRITABLE, "read-only"])


@every_mode
@pytest.mark.parametrize("pattern", ["**/secrets", "secret*"])
def test_a_pattern_covers_folders(sbx, mode, pattern):
    project = Project(sbx, "mkdir -p secrets a/secrets; echo k | tee secrets/k a/secrets/k a/open")
    script = "grep -ls k secrets/k a/secrets/k a/open || :"
    assert project.job(script, "--deny", pattern, mode=mode)["stdout"] == "a/open\n"


@pytest.mark.parametrize("mode", ["overlay", "copy"])
def test_a_python_environment_may_be_called_env(sbx, mode):
    project = Project(sbx, "mkdir -p .env a/.env; echo k | tee .env/pyvenv.cfg a/.env/k")
    result = project.job("grep -rls k . || :", "--preset", "python-dev", mode=mode)
    assert result["stdout"] == "./.env/pyvenv.cfg\n"


def test_a_pattern_that_covers_the_workspace_is_refused(sbx):
    Project(sbx).commit()
    inner = Project(sbx, name="project/secrets")
    words = ("job", "--deny", "secret*", "true")
    assert "the workspace is in it" in inner.error(*words, status=125, code="invalid_request")


def test_no_folder_can_be_renamed_away_from_a_rule(anyone):
    files = "a/api/key .cargo/config.toml b/x.pem ../shared/c/key free/f"
    project = Project(anyone, f"for f in {files}; do mkdir -p $(dirname $f); echo k > $f; done")
    before = tree(project.path), tree(anyone.folder / "shared")
    rules = ("--deny", "a/api/key", "--deny", "*.pem", "--rw", "../shared")
    script = (
        "for d in a/api a .cargo b ../shared/c; do mv $d $d.2 && echo $d; done;"
        "grep -rs k /run/sbx/pins || :; ln free/f a/api/f; rm a/api/f; mv free f2; mv f2 free"
    )
    result = project.job(script, *rules, "--deny", "../shared/c/key", mode="direct")
    assert result["stdout"] == ""
    assert (tree(project.path), tree(anyone.folder / "shared")) == before


def with_tracked_secrets(sbx):
    project = Project(sbx, "mkdir private; echo 1 | tee f .env.local private/key").commit()
    project.host("echo hunter2 | tee .env.local private/key '.env.a [b]'; echo 2 > f")
    return project


@every_mode
def test_git_passes_over_denied_files(anyone, mode):
    project = with_tracked_secrets(anyone)
    index = (project / ".git/index").read_bytes()
    script = "git diff --name-only; git status -suno; grep -rs hunter2 . || :"
    result = project.job(script, "--preset", "node-dev", "--deny", "private", mode=mode)
    assert result["stdout"] == "f\n M f\n"
    assert (project / ".git/index").read_bytes() == index


@pytest.mark.parametrize(
    ("mode", "flags"), [*((mode, ()) for mode in WRITABLE), ("overlay", ("--disk-mib", "64"))]
)
def test_no_commit_removes_or_adds_a_denied_file(anyone, mode, flags):
    project = with_tracked_secrets(anyone)
    script = "git stash -q; git stash pop -q; touch n; git add -A; git commit -qam inside"
    project.job(script, "--preset", "node-dev", "--deny", "private", *flags, mode=mode)
    [commit] = project.json("apply", "--commits")["commits"]
    assert project.host(f"git diff --name-status HEAD {commit['ref']}") == "M\tf\nA\tn"


@pytest.mark.parametrize("mode", ["overlay", "copy"])
def test_denied_files_of_a_subfolder_of_a_linked_work_tree(sbx, mode):
    Project(sbx, "mkdir sub; echo 1 | tee .env sub/.env sub/f").commit().host(
        "git worktree add ../w"
    )
    inner = Project(sbx, name="w/sub")
    script = "echo 2 > f; git commit -qam inside; git show --name-only --format="
    assert inner.job(script, "--preset", "node-dev", mode=mode)["stdout"] == "sub/f\n"


@pytest.mark.parametrize(("mode", "folders"), [("overlay", "sub"), ("copy", "sub nested")])
def test_no_commit_in_a_submodule_removes_a_denied_file(sbx, mode, folders):
    Project(sbx, "echo 1 | tee .env f", name="library").commit()
    project = Project(sbx, "git clone -q ../library nested; git init -q")
    project.host("git -c protocol.file.allow=always submodule -q add ../library sub")
    project.commit().host("touch sub/.env.local")
    commit = "cd $d; git add -A; git commit -qm inside; git show --name-only --format="
    script = f"echo 2 > sub/f; echo 2 > nested/f; for d in {folders}; do ({commit}); done"
    result = project.job(script, "--deny", ".env*", mode=mode)
    assert result["stdout"] == "f\n" * len(folders.split())
