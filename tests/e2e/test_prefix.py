"""The life of the base prefix, in a cache of its own. One story, as each build takes a while."""

import shutil
from pathlib import Path

import pytest

from apps import FAULTS
from harness import PATIENCE, descendants, wait_until
from hosts import in_namespaces


@pytest.fixture
def cache(sbx, tmp_path):
    sbx.env["SBX_CACHE"] = folder = tmp_path / "cache, with: marks"
    yield folder / "wine"
    shutil.rmtree(folder)


def prefixes(cache):
    return {path for path in cache.iterdir() if path.is_dir()}


def fingerprint(prefix):
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in prefix.rglob("*")}


def builders():
    return sum(
        line.startswith("/bin/sh -c") and "recipe" in line for line in descendants().values()
    )


def test_built_once_rebuilt_when_wine_changes_and_pruned(sbx, cache, tmp_path):
    others = set(descendants())
    with sbx.spawn("start") as killed:
        wait_until(builders, "the build begins")
        killed.kill()
    wait_until(lambda: set(descendants()) <= others, "the build has gone with its client")

    with sbx.spawn("start", "--name", "old") as first, sbx.spawn("run", FAULTS) as second:
        wait_until(builders, "the build begins again")
        shown = sbx.on_terminal("run", FAULTS)
        assert (first.wait(PATIENCE), second.wait(PATIENCE)) == (0, 0)
    assert "waiting for another sbx to build" in shown
    (old,) = prefixes(cache)
    before = fingerprint(old)
    sbx("exec", r"del C:\windows\*.ini& reg add HKCU\Mark /f")

    installed = next(Path("/usr/share/wine").rglob("wine.inf"))
    (tmp_path / "wine.inf").write_bytes(installed.read_bytes() + b"\n")
    upgraded = in_namespaces(f"mount --bind {tmp_path}/wine.inf {installed}")
    assert "building the base Wine prefix" in sbx.on_terminal("run", FAULTS, prefix=upgraded)
    (new,) = prefixes(cache) - {old}

    assert sbx.json("gc", prefix=upgraded)["cache_removed"] == [], "the old one is in use"
    sbx("stop", "--sandbox", "old")
    assert fingerprint(old) == before
    assert sbx.json("gc", prefix=upgraded)["cache_removed"] == [str(old)]
    assert prefixes(cache) == {new}
