"""Old runs go by themselves, and those that someone may still need do not."""

import os
import time

from harness import descendants, wait_until
from workspaces import Project

HOUR = 3600
DAY = 24 * HOUR


def backdate(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def age(sbx, runs, seconds):
    for run in runs:
        backdate(sbx.home / "runs" / run / "audit.jsonl", seconds)


def runs_left_by_a_job(project, since_pruning=2 * DAY, **settings):
    """Without the job's own."""
    backdate(project.sbx.home / "pruning.json", since_pruning)
    own = project.job("true", env=settings)["sandbox"]
    wait_until(lambda: "__prune" not in str(descendants()), "the pruner is done")
    return set(os.listdir(project.sbx.home / "runs")) - {own}


def test_old_runs_go_unless_their_work_has_not_reached_the_host(sbx):
    project = Project(sbx, "echo '*.o' > .gitignore").commit()
    earlier = project.job("true")["sandbox"]
    (sbx.home / "pruning.json").unlink()  # as an sbx that never pruned left it
    scripts = ["true", "touch built.o", "touch unapplied", "git commit -qm new --allow-empty"]
    idle, built, edited, committed = (project.job(script)["sandbox"] for script in scripts)
    applied = project.job("echo new > applied", "--apply")["sandbox"]
    project.host("echo newer > applied")
    young = project.job("true")["sandbox"]
    age(sbx, [earlier, idle, built, edited, committed, applied], 31 * DAY)
    age(sbx, [young], 29 * DAY)

    assert idle in runs_left_by_a_job(project, since_pruning=23 * HOUR)
    assert idle in runs_left_by_a_job(project, SBX_PRUNE_EVERY=0)
    (sbx.home / "runs" / f"gone-{young}" / "out").mkdir(parents=True)  # a removal that was killed
    for batch, days in (earlier, 31), (young, 29):
        (sbx.home / "batches" / batch).mkdir(parents=True)
        backdate(sbx.home / "batches" / batch, days * DAY)
    left = runs_left_by_a_job(project)
    assert os.listdir(sbx.home / "batches") == [young]
    assert {run for run in left if not young < run < "g"} == {earlier, edited, committed, young}
    assert set(sbx.json("gc")["runs_removed"]) == {earlier, edited, committed}


def test_a_count_spares_the_living_their_children_and_checkpoints(sbx):
    project = Project(sbx)
    maker = project.create()["sandbox"]
    project.exec("echo kept > /tmp/file")
    project("checkpoint", "mark")
    project("delete")
    parent = project.json("create")["sandbox"]
    child = project.json("create", "--parent", parent)["sandbox"]
    project("delete", "--sandbox", child)
    surplus, recent, newest = (project.job("true")["sandbox"] for _ in range(3))
    age(sbx, [maker, parent, child, surplus, newest], 2 * HOUR)

    assert runs_left_by_a_job(project, SBX_KEEP_RUNS=2) == {parent, child, recent, newest}
    assert project.job("cat /tmp/file", "--from", "mark")["stdout"] == "kept\n"
