"""The disk fills at each point of a command. It gives the right result, or says that it is full."""

import json
from collections import Counter

import pytest

from apps import program
from harness import HELLO
from projects import Jobs, fingerprint
from serving import Server
from soak import scale
from soak.aftermath import await_no_process, check_nothing_is_left
from soak.disk import Disk
from workspaces import tree

SIGNS = ("No space left", "no room", "Disk full", "free some space", "GB free")


@pytest.fixture
def disk(sbx):
    """With sbx's home on it."""
    disk = Disk(sbx.folder / "disk")
    sbx.env["SBX_HOME"] = sbx.home = disk.path / "state"
    yield disk
    try:
        disk.leave()
        check_nothing_is_left(sbx)
    finally:
        disk.remove()


def blames_the_disk(done):
    return done.returncode > 0 and any(sign in done.stdout + done.stderr for sign in SIGNS)


def sweep(disk, resource, most, attempt):
    """`attempt(fill)` calls `fill`, and gives a finished sbx and whether its result is right."""
    steps = range(scale.DISKS + 1)
    amounts = {round((most + 1) ** (step / scale.DISKS)) - 1 for step in steps}
    outcomes = Counter()
    wrong = []
    for amount in sorted(amounts | set(range(scale.DISKS * (most < 200)))):
        done, is_right = attempt(lambda: disk.leave(**{resource: amount}))
        disk.leave()
        outcomes["right" if is_right else "full"] += 1
        if not is_right and not blames_the_disk(done):
            wrong.append(f"{amount} {resource}: {done.returncode} {done.stdout[:1500]}")
        await_no_process()
    print(dict(outcomes))
    assert not wrong, "\n".join(wrong)
    assert len(outcomes) == 2, "the sweep must begin with too little, and end with enough"


@pytest.mark.parametrize("resource", ["pages", "files"])
@pytest.mark.parametrize("flags", ["", "--workspace-mode copy", "--disk-mib 20"])
def test_a_job(sbx, disk, resource, flags):
    jobs = Jobs(sbx)
    before = fingerprint(jobs.folder)

    def attempt(fill):
        fill()
        script = "head -c 30000 /dev/zero > new; cp new newer; rm file.txt"
        done = jobs("--json", *flags.split(), script, status=None)
        changed = [each["path"] for each in json.loads(done.stdout).get("changes", [])]
        return done, (done.returncode, changed) == (0, ["file.txt", "new", "newer"])

    sweep(disk, resource, 100, attempt)
    assert fingerprint(jobs.folder) == before


@pytest.mark.parametrize("resource, most", [("pages", 4000), ("files", 300)])
@pytest.mark.parametrize(
    "words, verdict",
    [([HELLO, "--wait", "0"], "pass"), ([program("faults"), "--args", "crash"], "fail")],
    ids=["good", "crashing"],
)
def test_a_run(sbx, disk, resource, most, words, verdict):
    def attempt(fill):
        fill()
        done = sbx("run", "--json", *words, status=None)
        said = json.loads(done.stdout).get("verdict")
        assert said in (verdict, "inconclusive", None), done.stdout
        return done, said == verdict

    sweep(disk, resource, most, attempt)


@pytest.mark.parametrize("resource", ["pages", "files"])
def test_a_checkpoint_loses_no_change(sbx, disk, resource):
    jobs = Jobs(sbx)

    def attempt(fill):
        sandbox = sbx.json("create", "--workspace", jobs.folder)["sandbox"]
        sbx("exec", "echo kept | tee new > /tmp/new")
        fill()
        done = sbx("checkpoint", "--json", "mark", status=None)
        sbx("stop", "--all", status=None)
        disk.leave()
        changes = sbx.json("changes", "--sandbox", sandbox)["changes"]
        assert [each["path"] for each in changes] == ["new"]
        if done.returncode == 0:
            assert jobs("--from", "mark", "cat new /tmp/new").stdout == "kept\nkept\n"
            sbx("checkpoint", "--remove", "mark")
        return done, done.returncode == 0

    sweep(disk, resource, 60, attempt)


@pytest.mark.parametrize("resource", ["pages", "files"])
def test_apply_on_a_full_disk_writes_all_or_nothing(sbx, disk, resource):
    project = disk.path / "project"
    project.mkdir()
    for name in "abc":
        (project / name).write_text("old")
    before = tree(project)
    script = "for f in a b new; do head -c 9000 /dev/zero > $f; done; rm c; mkdir d; touch d/e"
    sbx("job", "--", "sh", "-ec", script, cwd=project)

    def attempt(fill):
        fill()
        done = sbx("apply", "--json", cwd=project, status=None)
        is_applied = sorted(tree(project)) == ["a", "b", "d", "d/e", "new"]
        assert is_applied or tree(project) == before, done.stdout
        return done, is_applied and done.returncode == 0

    sweep(disk, resource, 60, attempt)


def test_what_cannot_be_logged_is_not_run_and_space_can_still_be_freed(sbx, disk):
    sbx.use_own_cache()
    sbx("create")
    disk.leave(pages=0, files=0)
    done = sbx("exec", f"echo ran # {'x' * 9000}", status=125)
    assert blames_the_disk(done) and done.stdout == ""
    sbx("delete")
    disk.leave(pages=0, files=0)
    assert len(sbx.json("gc", "--older-than", "0")["runs_removed"]) == 1


def test_a_wine_prefix_that_does_not_fit_is_not_kept(sbx, disk):
    disk.leave(pages=5000)
    assert blames_the_disk(sbx("start", env={"SBX_CACHE": disk.path / "cache"}, status=125))
    assert not list(disk.path.glob("cache/**/drive_c"))


def test_a_server_recovers(sbx, disk):
    with Server(sbx) as server:
        api = server.client()
        for pages in range(0, scale.DISKS * 2, 2):
            disk.leave(pages=pages)
            answer = api.request("POST", "/v1/sandboxes?wait=60", {"spec": {}})
            if answer.status >= 300 and answer.body["code"] != "no_capacity":
                assert "could not store" in answer.body["message"]
            disk.leave()
            sandbox = api.create()
            assert api.exec(sandbox, "echo", "text")["stdout"] == "text\n"
            for each in api.ok("GET", "/v1/sandboxes")["sandboxes"]:
                api.request("DELETE", f"/v1/sandboxes/{each['id']}?wait=60")
    assert server.log()
