"""`sbx fork` against copying what the sandbox has changed."""

import subprocess
from typing import Iterator

from measure import ROUNDS, Figure, Sbx, medians, milliseconds

FILES = 10_000
CHANGE = f"for n in $(seq 0 {FILES - 1}); do echo changed >> $((n / 100))/$n; done"


def fork(sbx: Sbx) -> Iterator[Figure]:
    """Each round has a new parent, so each fork has all the files to seal."""
    project = sbx.folder / "project"
    for number in range(FILES):
        path = project / str(number // 100) / str(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("original\n")
    parent: dict[str, str] = {}

    def copying() -> float:
        parent.update(sbx("create", "--workspace", project, "--workspace-mode", "overlay"))
        sbx("exec", "--", "sh", "-ec", CHANGE)
        command = ["cp", "-a", f"{parent['folder']}/workspace/files", parent["sandbox"]]
        return milliseconds(lambda: subprocess.run(command, cwd=sbx.folder, check=True))

    def forking() -> float:
        forks = []
        time = milliseconds(lambda: forks.extend(sbx("fork")["sandboxes"]))
        if len(sbx("changes", "--sandbox", forks[0]["sandbox"])["changes"]) != FILES:
            raise RuntimeError("the fork lacks its parent's changes")
        sbx("stop", "--sandbox", parent["sandbox"])
        return time

    copied, forked = medians(copying, forking, rounds=min(ROUNDS, 5))
    yield Figure("fork, 10,000 changed files", forked, "ms", 0.2, copied, "cp -a")
