"""`make bench`: prints each figure beside its target, and exits 1 if any is missed.

Names of benchmarks as arguments pick only those. ROUNDS sets how many samples a median has.
"""

import os
import sys
import tempfile
from pathlib import Path

import boot
import cluster
import desktop_jobs
import forks
import installers
import jobs
import mcp
import network
import server
import sizes
import ui
from measure import BUILD, Sbx

BENCHMARKS = [boot.cold_run, boot.idle_memory, ui.latency, mcp.start_up, mcp.spare]
BENCHMARKS += [installers.snapshot, installers.install_test, installers.large_diff]
BENCHMARKS += [jobs.commands, forks.fork, network.proxy]
BENCHMARKS += [server.round_trip, server.remote_job, server.many_sandboxes]
BENCHMARKS += [desktop_jobs.desktop_job, cluster.pods]
BENCHMARKS += [sizes.large_app, sizes.many_files, sizes.many_controls]


def main(names: list[str]) -> int:
    chosen = [each for each in BENCHMARKS if not names or each.__name__ in names]
    if len(chosen) < len(set(names)):
        sys.exit(f"The benchmarks are: {' '.join(each.__name__ for each in BENCHMARKS)}")
    missed = 0
    for benchmark in chosen:
        with tempfile.TemporaryDirectory(prefix="sbx-bench-") as folder:
            sbx = Sbx(Path(folder))
            try:
                for figure in benchmark(sbx):
                    print(figure, flush=True)
                    missed += not figure.met
            finally:
                sbx("stop", "--all")
                os.chdir(BUILD.parent)  # or it may stay in a folder that is about to go
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
