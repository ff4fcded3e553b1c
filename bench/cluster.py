"""Pods, on the test cluster: `create` beside kubectl, and the costs in the capacity model.

The benchmark runs this file again as a script, in the cluster's hub, which prints the figures.
"""

import dataclasses
import itertools
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator

from measure import BUILD, Figure, Sbx, medians, milliseconds

IMAGE = "localhost/tools:1"
IDLE = 8
IDLE_SECONDS = 20


def kubectl(*words: str) -> None:
    subprocess.run(["kubectl", *words], check=True, capture_output=True)


def processes(*endings: str) -> list[Path]:
    """In the hub, by how their command lines end, or by their names."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            words = (entry / "cmdline").read_text().split("\0")[:-1]
        except OSError:
            continue
        if words and (words[-1] in endings or Path(words[0]).name in endings):
            found.append(entry)
    return found


def megabytes(entries: list[Path]) -> float:
    """Without their programs' files, which all share."""
    lines = (line for entry in entries for line in (entry / "smaps_rollup").open())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss_Anon:")) * 1024 / 1e6


def cpu_ms(entries: list[Path]) -> float:
    """With that of the children which they have waited for."""
    fields = ((entry / "stat").read_text().rpartition(")")[2].split() for entry in entries)
    return sum(int(n) for each in fields for n in each[11:15]) * 1000 / os.sysconf("SC_CLK_TCK")


def create(sbx: Sbx) -> Iterator[Figure]:
    names = (f"plain-{number}" for number in itertools.count())

    def settle() -> None:
        """The kubelet looks at its containers once a second, and neither may fall into step."""
        time.sleep(1 + random.random())

    def ours() -> float:
        settle()
        taken = milliseconds(lambda: sbx("create", "--image", IMAGE))
        sbx("delete")
        return taken

    def plain() -> float:
        settle()
        name = next(names)
        run = ["run", name, f"--image={IMAGE}", "--restart=Never", "--command", "--", "sleep", "60"]
        taken = milliseconds(lambda: kubectl(*run))
        taken += milliseconds(lambda: kubectl("wait", "--for=condition=Ready", f"pod/{name}"))
        kubectl("delete", "pod", name, "--force")
        return taken

    value, baseline = medians(ours, plain)
    yield Figure("sbx create in a pod", value, "ms", 1.5, baseline, "kubectl run and wait")


def costs(sbx: Sbx) -> Iterator[Figure]:
    made = [sbx("create", "--image", IMAGE) for _ in range(IDLE)]
    carriers = [entry for entry in processes("attach") if entry in processes("kubectl")]
    here = carriers + [Path(f"/proc/{status['supervisor_pid']}") for status in made]
    if len(carriers) != IDLE:
        raise RuntimeError(f"{len(carriers)} kubectls carry {IDLE} channels")
    making = cpu_ms(here)
    yield Figure("a pod's making, in our CPU", making / IDLE, "ms", 500)
    yield Figure("its supervisor and kubectl", megabytes(here) / IDLE, "MB", 25)
    time.sleep(IDLE_SECONDS)
    yield Figure("their CPU when idle", (cpu_ms(here) - making) / IDLE_SECONDS / IDLE, "ms/s", 2)


def pods(sbx: Sbx) -> Iterator[Figure]:
    bringup = BUILD.parent / "tests/cluster/bringup.py"
    command = [sys.executable, "-B", str(bringup), sys.executable, "-B", __file__, str(sbx.folder)]
    for line in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines():
        yield Figure(**json.loads(line))


def main(folder: Path) -> None:
    sbx = Sbx(folder)
    sbx.env |= {name: os.environ[name] for name in ("PATH", "KUBECONFIG")}
    sbx.env |= {"SBX_PROCESS_BACKEND": "kubernetes"}
    try:
        for figure in itertools.chain(create(sbx), costs(sbx)):
            print(json.dumps(dataclasses.asdict(figure)))
    finally:
        sbx("stop", "--all")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
