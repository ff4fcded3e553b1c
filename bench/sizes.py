"""Ten times the size must cost about ten times as much: bytes, files and controls.

Those of files take a minute, and are timed once.
"""

import os
import shutil
from functools import partial
from pathlib import Path
from typing import Iterator

from measure import BUILD, HELLO, ROUNDS, Figure, Sbx, medians, milliseconds

CROWD = BUILD / "windows/bench/crowd.exe"
ABOUT_TEN = 13
BYTES = 2_000_000_000
FILES = 100_000
PER_FOLDER = 100  # Wine reads a whole folder for each name that is new in it
CONTROLS = 5000


def figure(name: str, tenth: float, whole: float) -> Figure:
    return Figure(name, whole, "ms", ABOUT_TEN, tenth, "a tenth as much")


def run_without_boot(sbx: Sbx, app: Path) -> float:
    """All that comes before the launch but the boot, which is the same at any size."""
    result = sbx("run", app, "--wait", "0")
    copy = next(step for step in result["steps"] if step["title"].startswith("copy "))
    return float(copy["duration_ms"]) + milliseconds(lambda: sbx("deps", app))


def large_app(sbx: Sbx) -> Iterator[Figure]:
    """One program with its data appended, as an installer or a bundle has it."""
    apps = [Path(shutil.copy(HELLO, sbx.folder / name)) for name in ("tenth.exe", "whole.exe")]
    for app, size in zip(apps, (BYTES // 10, BYTES)):
        os.truncate(app, size)
    samplers = [partial(run_without_boot, sbx, app) for app in apps]
    yield figure("inspect and copy a 2 GB app", *medians(*samplers, rounds=min(ROUNDS, 3)))


def many_files(sbx: Sbx) -> Iterator[Figure]:
    """A job makes them, apply brings them to the host, and then they are an app's."""
    times = []
    for count in FILES // 10, FILES:
        project = sbx.folder / f"project{count}"
        project.mkdir()
        shutil.copy(HELLO, project)
        folders = count // PER_FOLDER
        script = f"for n in $(seq {folders}); do mkdir $n; (cd $n; touch $(seq {PER_FOLDER})); done"
        job = milliseconds(lambda: sbx("job", "--workspace", project, "--shell", script))
        run = sbx("runs", "--limit", "1")["runs"][0]["sandbox"]
        apply = milliseconds(lambda: sbx("apply", "--sandbox", run))
        if len(list(project.glob("*/*"))) != count:
            raise RuntimeError(f"apply did not bring {count} files")
        times.append((job, apply, run_without_boot(sbx, project)))
    names = "a job that writes 100,000 files", "  applying them", "  copying them as an app"
    yield from map(figure, names, *times)


def many_controls(sbx: Sbx) -> Iterator[Figure]:
    sandboxes = [
        sbx("run", CROWD, "--args", str(count), "--wait", "0", "--keep")["sandbox"]
        for count in (CONTROLS // 10, CONTROLS)
    ]
    for words in ["tree"], ["click", "--name", "Item 1"]:
        commands = [partial(sbx, "ui", *words, "--sandbox", each) for each in sandboxes]
        samplers = [partial(milliseconds, command) for command in commands]
        yield figure(f"sbx ui {words[0]}, 5,000 controls", *medians(*samplers))
