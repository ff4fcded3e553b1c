"""Many jobs, each with the right result; and then their runs are pruned."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from projects import Jobs, fingerprint
from soak import scale
from soak.aftermath import await_no_process, check_nothing_is_left, reap_orphans

FLAGS = [[], [], [], ["--workspace-mode", "copy"], ["--network", "firewall"], ["--pids", "50"]]


def test_every_result_is_right(sbx):
    jobs = Jobs(sbx)
    before = fingerprint(jobs.folder)

    def run(number):
        """Gives the job's id if it changed a file."""
        written = [f"new{number}"] * (number % 100 == 1)
        script = f"cat *; echo {number} | tee {' '.join(written)}; exit {number % 5}"
        result = jobs.json(*FLAGS[number % len(FLAGS)], script, status=number % 5)
        assert result["stdout"] == f"original\n{number}\n"
        assert [change["path"] for change in result["changes"]] == written
        return written and result["sandbox"]

    jobs("true")  # alone, so that it is the first that may be pruned
    unapplied = set()
    with ThreadPoolExecutor(4) as pool:
        for start in range(0, scale.JOBS, 200):
            unapplied.update(filter(None, pool.map(run, range(scale.JOBS)[start : start + 200])))
            reap_orphans()
    assert fingerprint(jobs.folder) == before
    assert len(os.listdir(sbx.home / "runs")) == scale.JOBS + 1
    check_nothing_is_left(sbx)

    for path in [sbx.home / "pruning.json", *sbx.home.glob("runs/*/audit.jsonl")]:
        os.utime(path, (time.time() - 31 * 24 * 3600,) * 2)
    last = jobs.json("true")["sandbox"]
    await_no_process(60 + scale.JOBS / 20)  # the pruner
    assert set(os.listdir(sbx.home / "runs")) == {last, *unapplied}
