"""Each of sbx's processes is killed at random moments. What it then says is true, or an error."""

import json
import os
import re
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import pytest

from apps import program
from harness import HELLO
from projects import Jobs, fingerprint
from serving import Server
from soak import scale
from soak.aftermath import await_no_process, check_nothing_is_left, family_of

KILLED = -signal.SIGKILL
OURS = ("sbx", "bwrap", "slirp4netns", "Xvfb", "wineserver")
QUICK, SLOW = scale.KILLS, max(scale.KILLS // 5, 1)


def is_a_new_command(pid, name):
    """Until its exec it has the name of the guest, which is a namespace's first process."""
    return name == "sbx-guest" and not re.search(
        r"^NSpid:.*\t1$", Path(f"/proc/{pid}/status").read_text(), re.M
    )


def victims():
    """{what it is: pids}, of all below this process that sbx starts for its own ends."""
    found = {}
    for pid in list(family_of(os.getpid()))[1:]:
        with suppress(OSError):
            name = Path(f"/proc/{pid}/comm").read_text().strip()
            words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
            if name.startswith(OURS) and words[1:] and not is_a_new_command(pid, name):
                found.setdefault(f"{name} {words[1]}" if name == "sbx" else name, []).append(pid)
    return found


def survive(sbx, chance, times, workload, recover=lambda: None):
    """Runs `workload`, which checks what it is told, with one kill somewhere in each round."""
    killed = Counter()

    def strike():
        if found := victims():
            kind = chance.choice(sorted(found))
            with suppress(ProcessLookupError):
                os.kill(chance.choice(found[kind]), signal.SIGKILL)
                killed[kind] += 1

    durations = []
    for _ in range(3):
        began = time.monotonic()
        assert workload(), "it must work when nothing is killed"
        durations.append(time.monotonic() - began)
        recover()
    disturbed = 0
    for _ in range(times):
        killer = threading.Timer(chance.uniform(0, sorted(durations)[1]), strike)
        killer.start()
        try:
            disturbed += not workload()
        finally:
            killer.cancel()
            killer.join()
        recover()
        await_no_process()
    print(f"{disturbed} of {times} rounds were cut short; killed: {dict(killed)}")
    assert disturbed or times < 10
    check_nothing_is_left(sbx)


def answer(sbx, command, *words, **options):
    """The result, or None if sbx was killed or says that it failed."""
    done = sbx(command, "--json", *words, status=None, **options)
    if done.returncode == KILLED:
        return None
    result = json.loads(done.stdout)
    if "error" not in result:
        return result
    assert done.returncode != 0 and result["error"]["message"]


@pytest.mark.parametrize(
    "flags",
    ["", "--workspace-mode copy", "--network on", "--pids 50 --disk-mib 20 --network allowlist"],
)
def test_during_a_job(sbx, chance, flags):
    jobs = Jobs(sbx)
    before = fingerprint(jobs.folder)
    words = [*flags.split(), *["--allow", "a.test"] * ("allowlist" in flags), "--", "sh", "-c"]
    # A long line in the log is the one that a kill can cut.
    script = f"echo new > new; rm file.txt; echo done; exit 7 # {'x' * 100_000}"

    def job():
        if result := answer(sbx, "job", *words, script, cwd=jobs.folder):
            assert (result["exit_code"], result["stdout"]) == (7, "done\n"), result
            assert [each["path"] for each in result["changes"]] == ["file.txt", "new"], result
        return result

    survive(sbx, chance, QUICK, job)
    assert fingerprint(jobs.folder) == before


def test_before_a_job_has_begun_there_is_nothing_to_apply(sbx, chance):
    """Half a copy must not pass for a sandbox that deleted the other half."""
    jobs = Jobs(sbx, {f"folder{n % 10}/file{n}": "text" for n in range(300)})

    def job():
        return answer(sbx, "job", "--workspace-mode", "copy", "--", "true", cwd=jobs.folder)

    def look():
        await_no_process()
        assert (answer(sbx, "changes", cwd=jobs.folder) or {}).get("changes", []) == []

    survive(sbx, chance, SLOW * 2, job, look)


@pytest.mark.parametrize(
    "words, verdict",
    [
        ([HELLO, "--wait", "0"], "pass"),
        ([program("faults"), "--args", "pump 200 exit 7"], "fail"),
        ([program("faultsw"), "--args", "window pump 300 crash", "--wait", "1m"], "fail"),
    ],
    ids=["good", "failing", "crashing"],
)
def test_during_a_run(sbx, chance, words, verdict):
    def run():
        result = answer(sbx, "run", *words) or {"verdict": "inconclusive"}
        assert result["verdict"] in (verdict, "inconclusive"), result
        return result["verdict"] == verdict

    survive(sbx, chance, SLOW, run)


def test_during_checkpoints_forks_and_gc(sbx, chance):
    jobs = Jobs(sbx)
    steps = [
        ["create", "--workspace", jobs.folder, "--name", "first"],
        ["exec", "--sandbox", "first", "--", "sh", "-c", "echo kept | tee new > /tmp/new"],
        ["checkpoint", "--sandbox", "first", "mark"],
        ["fork", "--sandbox", "first", "--count", "2"],
        ["stop", "--all"],
        ["gc", "--older-than", "0"],
    ]

    def recover():
        sbx("stop", "--all", status=None)  # one may be ending by itself
        await_no_process()
        if (sbx.home / "checkpoints/mark.json").exists():
            assert jobs("--from", "mark", "cat new /tmp/new").stdout == "kept\nkept\n"
            sbx("checkpoint", "--remove", "mark")
        sbx("gc", "--older-than", "0")
        assert [path.name for path in sbx.home.glob("[lr]*s/*")] in ([], ["lock"])

    sbx.use_own_cache()
    survive(sbx, chance, QUICK // 2, lambda: all(answer(sbx, *step) for step in steps), recover)


def test_during_an_mcp_session(sbx, chance):
    def call(number, tool, **arguments):
        params = {"name": f"sandbox_{tool}", "arguments": arguments}
        return {"id": number, "method": "tools/call", "params": params}

    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "soak"}}
    requests = [
        {"id": 0, "method": "initialize", "params": hello},
        call(1, "create"),
        call(2, "exec", command="exit 7"),
    ]

    def session():
        with suppress(BrokenPipeError), sbx.spawn("mcp") as server:
            for request in requests:
                server.stdin.write(json.dumps({"jsonrpc": "2.0", **request}).encode() + b"\n")
                server.stdin.flush()
                if not (line := server.stdout.readline()).endswith(b"\n"):
                    return False
            outcome = json.loads(line)["result"]["structuredContent"]
            assert "error" in outcome or outcome["exit_code"] == 7, outcome
            return "error" not in outcome

    survive(sbx, chance, QUICK, session)


def test_during_a_servers_work(sbx, chance):
    server = Server(sbx)
    api = server.client()

    def work():
        with suppress(OSError, HTTPException, AssertionError):
            server.start()
            sandbox = api.create()
            outcome = api.exec(sandbox, "sh", "-c", "exit 7")
            if outcome.get("exit_code") != 7:
                pytest.fail(str(outcome))
            return api.delete(sandbox)["state"] == "succeeded"

    def recover():
        server.kill()
        server.start()
        for sandbox in api.ok("GET", "/v1/sandboxes")["sandboxes"]:
            if not sandbox.get("ended_at"):
                api.request("DELETE", f"/v1/sandboxes/{sandbox['id']}?wait=60")
        server.stop()

    survive(sbx, chance, SLOW * 2, work, recover)
    assert server.log()
