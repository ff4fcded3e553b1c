"""A cold run against bare Wine, and what an idle sandbox costs."""

import os
import subprocess
import time
from pathlib import Path
from typing import Iterator

from measure import BUILD, Figure, Sbx, medians, milliseconds

WINDOW = BUILD / "windows/bench/window.exe"
STOCK_PREFIX = BUILD / "bench/stock-prefix"
WINE_ENV = {
    "PATH": "/usr/bin:/bin",
    "HOME": str(STOCK_PREFIX.parent),
    "LC_ALL": "C.UTF-8",
    "WINEPREFIX": str(STOCK_PREFIX),
    "WINEDEBUG": "-all",
}


def build_stock_prefix() -> None:
    STOCK_PREFIX.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["xvfb-run", "-a", "sh", "-c", "wineboot --init && wineserver --wait"],
        env={**WINE_ENV, "WINEDLLOVERRIDES": "mscoree,mshtml="},
        stderr=subprocess.DEVNULL,
        check=True,
    )


def bare_wine_shows_window() -> float:
    """Only until the window is there: ending it all is not counted."""
    began = time.perf_counter()
    with subprocess.Popen(
        ["xvfb-run", "-a", "wine", WINDOW], env=WINE_ENV, stdout=subprocess.PIPE
    ) as wine:
        assert wine.stdout is not None
        shown = b"shown\n" in iter(wine.stdout.readline, b"")
        elapsed = (time.perf_counter() - began) * 1000
        subprocess.run(["wineserver", "--kill"], env=WINE_ENV)
        subprocess.run(["wineserver", "--wait"], env=WINE_ENV, check=True)
    if not shown:
        raise RuntimeError("bare Wine showed no window")
    return elapsed


def cold_run(sbx: Sbx) -> Iterator[Figure]:
    if not (STOCK_PREFIX / "system.reg").exists():
        build_stock_prefix()

    def run() -> float:
        return milliseconds(lambda: sbx("run", WINDOW, "--wait", "0"))

    def run_from_spare() -> float:
        sbx("pool", "--size", "1")
        elapsed = run()
        sbx("pool", "--size", "0")
        return elapsed

    cold, warm, bare = medians(run, run_from_spare, bare_wine_shows_window)
    yield Figure("cold sbx run --wait 0, all of it", cold, "ms", 0.7, bare, "xvfb-run wine")
    yield Figure("the same from a spare", warm, "ms", 0.25, bare, "xvfb-run wine")


def family_of(pid: int) -> Iterator[int]:
    yield pid
    for task in os.listdir(f"/proc/{pid}/task"):
        for child in Path(f"/proc/{pid}/task/{task}/children").read_text().split():
            yield from family_of(int(child))


def proportional_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


def idle_memory(sbx: Sbx) -> Iterator[Figure]:
    started = [sbx("start") for _ in range(4)]
    for each in started:  # waits until its desktop is finished
        sbx("windows", "--sandbox", each["sandbox"])
    supervisors = [each["supervisor_pid"] for each in started]
    total = sum(proportional_megabytes(pid) for top in supervisors for pid in family_of(top))
    yield Figure("an idle sandbox, of four (PSS)", total / 4, "MB", 90)
