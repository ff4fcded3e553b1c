"""Spares, at the command line."""

import json
import os
import signal

import pytest

from apps import FAULTS, program
from harness import HELLO, wait_until


def spares(sbx):
    found = {}
    for live in sbx.home.glob("live/*"):
        try:
            record = json.loads((sbx.home / "runs" / live.name / "sandbox.json").read_text())
        except FileNotFoundError:
            continue
        if record.get("spare"):
            found[live.name] = record
    return found


@pytest.fixture
def pool(sbx):
    yield sbx
    assert sbx.json("pool", "--size", 0)["spares"] == []
    assert not spares(sbx)


def test_a_spare_is_used_once_and_replaced(pool):
    (first,) = pool.json("pool")["spares"]
    started = pool.json("start", "--name", "mine", "--ttl", "1h")
    assert (started["sandbox"], started["name"], started["state"]) == (first, "mine", "running")
    assert started["expires_at"]
    pool("exec", "--sandbox", "mine", r"echo used > C:\mark.txt")

    (second,) = spares(pool)
    assert second != first
    assert pool.json("start")["sandbox"] == second
    pool("exec", "--sandbox", second, r"if exist C:\mark.txt exit 9")


def test_a_run_takes_a_spare_and_destroys_it(pool):
    (spare,) = pool.json("pool")["spares"]
    result = pool.json("run", HELLO, "--wait", 0)
    assert (result["sandbox"], result["verdict"], result["clean_machine"]) == (spare, "pass", True)
    assert not (pool.home / "live" / spare).exists()
    assert len(spares(pool)) == 1


def has_booted(sbx, spare):
    log = sbx.home / "runs" / spare / "audit.jsonl"
    return log.exists() and '"started"' in log.read_text()


@pytest.mark.parametrize(
    "words", [[HELLO, "--wait", "1m"], [FAULTS, "--args", "pump 60000"]], ids=["window", "console"]
)
def test_a_run_boots_the_next_spare_without_waiting_for_its_own_end(pool, words):
    (spare,) = pool.json("pool")["spares"]
    with pool.spawn("run", *words) as run:
        (following,) = wait_until(lambda: set(spares(pool)) - {spare}, "the next spare is there")
        wait_until(lambda: has_booted(pool, following), "it has booted")
        assert run.poll() is None and (pool.home / "live" / spare).exists()
        run.terminate()


@pytest.mark.parametrize("event", ["the run is killed", "it is wanted", "the pool is emptied"])
def test_the_next_spare_waits_for_an_apps_window_but_is_in_the_pool(pool, event):
    (spare,) = pool.json("pool")["spares"]
    with pool.spawn("run", program("faultsw"), "--args", "pump 60000") as run:
        log = pool.home / "runs" / spare / "audit.jsonl"
        wait_until(lambda: '"launch"' in log.read_text(), "the app starts")
        (following,) = spares(pool)
        assert not has_booted(pool, following)
        if event == "the run is killed":
            run.kill()
            wait_until(lambda: has_booted(pool, following), "the next spare has booted")
        elif event == "it is wanted":
            assert pool.json("start")["sandbox"] == following
        else:
            pool("pool", "--size", 0)
        run.terminate()
    assert len(spares(pool)) == (event != "the pool is emptied")


def test_a_spare_is_never_meant_listed_or_kept_as_a_run(pool):
    (spare,) = pool.json("pool")["spares"]
    assert pool.json("list")["sandboxes"] == []
    assert pool.json("runs")["runs"] == []
    pool.error("status", status=1, code="not_found")
    pool.error("exec", "--sandbox", spare, "ver", status=125, code="not_found")
    pool("pool", "--size", 0)
    assert not list(pool.home.glob("runs/*"))


def test_other_settings_boot_their_own(pool):
    (spare,) = pool.json("pool")["spares"]
    started = pool.json("start", "--no-gpu")
    assert started["sandbox"] != spare and not started["resources"]["gpu"]
    assert list(spares(pool)) == [spare]


def test_starts_at_once_never_share_a_spare(pool):
    (spare,) = pool.json("pool")["spares"]
    starts = [pool.spawn("start", "--json") for _ in range(3)]
    ids = [json.loads(start.communicate()[0])["sandbox"] for start in starts]
    assert len(set(ids)) == 3 and spare in ids


def test_resizing_keeps_the_spares_that_fit(pool):
    two = pool.json("pool", "--size", 2)["spares"]
    assert len(two) == 2
    (kept,) = pool.json("pool", "--size", 1)["spares"]
    assert kept in two and list(spares(pool)) == [kept]


def test_a_taken_name_leaves_the_spare_alone(pool):
    pool("start", "--name", "one")
    (spare,) = pool.json("pool")["spares"]
    pool.error("start", "--name", "one", status=1, code="conflict")
    assert list(spares(pool)) == [spare]


def test_spares_expire(pool):
    pool("pool", env={"SBX_IDLE_MINUTES": "3s"})
    wait_until(lambda: not list(pool.home.glob("runs/*")), "the spare has expired")


def test_a_dead_spare_is_passed_over(pool):
    (spare,) = pool.json("pool")["spares"]
    os.kill(spares(pool)[spare]["supervisor_pid"], signal.SIGKILL)
    assert pool.json("start")["sandbox"] != spare
    pool("exec", "ver")
