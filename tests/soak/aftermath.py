"""What must hold after any scenario, and the processes that scenarios look at."""

import json
import os
import xml.etree.ElementTree as ElementTree
from contextlib import suppress
from pathlib import Path

from PIL import Image

from harness import descendants, wait_until

DRAFTS = ["**/.sbx-*", "**/*.draft", "runs/gone-*", "layers/*.gone"]


def family_of(pid):
    """`pid` and all below it. Quicker than descendants(), so that it can hit a brief process."""
    yield pid
    with suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            for child in Path(f"/proc/{pid}/task/{task}/children").read_text().split():
                yield from family_of(int(child))


def reap_orphans():
    """This process adopts every supervisor. Only while no call of sbx is waited for."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def await_no_process(seconds=60):
    try:
        wait_until(lambda: not descendants(), "sbx's processes have gone", seconds)
    except AssertionError as error:
        raise AssertionError(f"{error}: {descendants()}") from None
    reap_orphans()


def check_log(path):
    text = path.read_text()
    assert text[-1:] in ("", "\n"), f"{path} ends in part of a line"
    for line in text.split("\n")[:-1]:
        assert json.loads(line)["schema"] == 1, path


def check_evidence(run):
    for path in [*run.glob("*.json"), *run.glob("workspace/*.json"), *run.glob("out/*.json")]:
        assert json.loads(path.read_text())["schema"] == 1, path
    for path in run.glob("*.jsonl"):
        check_log(path)
    for path in run.glob("out/*.xml"):
        ElementTree.parse(path)
    # A kill can cut a picture short, but then there is no report to show it.
    for path in run.glob("out/*.png") if (run / "out/report.json").exists() else []:
        with Image.open(path) as picture:
            picture.verify()


def check_nothing_is_left(sbx):
    """As the next call of sbx leaves it: no process, mount, control group or temporary file."""
    await_no_process()
    homes = [sbx.home, *sbx.home.glob("server/tenant-*")]
    for home in homes:
        assert sbx.json("list", env={"SBX_HOME": home})["sandboxes"] == []
        assert [path for pattern in ["live/*", *DRAFTS] for path in home.glob(pattern)] == []
    runs = [run for home in homes for run in home.glob("runs/*")]
    for run in runs:
        check_evidence(run)
    groups = {name for _, names, _ in os.walk("/sys/fs/cgroup") for name in names}
    assert not groups & {f"sbx-{run.name}" for run in runs}
    assert f"{sbx.home}/" not in Path("/proc/self/mountinfo").read_text()
    assert os.listdir(sbx.env["TMPDIR"]) == []
