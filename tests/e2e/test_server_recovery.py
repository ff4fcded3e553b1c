"""The server's start and end: its store, a kill, its unit for systemd, and sbx.exe."""

import json
import os
import re
import resource
import signal
import sqlite3
import subprocess
from contextlib import closing

from harness import ROOT, SBX, descendants, wait_until
from serving import Server


def store(sbx):
    return closing(sqlite3.connect(sbx.home / "server/server.db", isolation_level=None))


def sleeps(seconds):
    return [pid for pid, line in descendants().items() if line.strip() == f"sleep {seconds}"]


def test_after_a_kill_sandboxes_are_adopted_and_operations_are_true(sbx):
    with Server(sbx) as server:
        api = server.client()
        kept, lost = api.create(name="kept"), api.create()
        path = f"/v1/sandboxes/{kept}/exec"
        once = "POST", path, {"command": "echo once >> note"}, {"Idempotency-Key": "k"}
        done = api.finish(api.ok(*once))
        running = api.ok("POST", f"{path}?wait=0", {"argv": ["sleep", "601"]})
        wait_until(lambda: sleeps(601), "the command runs")
        supervisor = api.inspect(lost)["supervisor_pid"]

        server.kill()
        os.kill(supervisor, signal.SIGKILL)
        wait_until(lambda: supervisor not in descendants(), "the supervisor has died")
        server.start()

        assert [each["id"] for each in api.ok("GET", "/v1/sandboxes")["sandboxes"]] == [kept]
        assert api.inspect(lost)["reason"] == "its supervisor died"
        assert not (server.home("acme") / "live" / lost).exists()
        assert api.ok(*once)["operation"] == done
        assert api.exec("kept", "cat", "note")["stdout"] == "once\n"
        interrupted = api.finish(running)
        assert interrupted["state"] == "failed"
        assert "runs no longer" in interrupted["error"]["message"]
        wait_until(lambda: not sleeps(601), "that is true")


def test_a_kill_in_the_middle_of_creating_or_deleting(sbx):
    """Whatever moment the kill meets, each operation ends up agreeing with its sandbox."""
    with Server(sbx) as server:
        api = server.client()
        doomed = [api.create() for _ in range(3)]
        answers = []
        for sandbox in doomed:
            answers.append(api.ok("POST", "/v1/sandboxes?wait=0"))
            answers.append(api.ok("DELETE", f"/v1/sandboxes/{sandbox}?wait=0"))
        answers.append(api.ok("POST", "/v1/sandboxes?wait=0"))
        server.kill()
        server.start()
        for operation in map(api.finish, answers):
            sandbox = operation["sandbox"]
            assert operation["kind"] == "create" or operation["state"] == "succeeded"
            if operation["kind"] == "create" and operation["state"] == "succeeded":
                assert api.exec(sandbox, "true")["exit_code"] == 0
            else:
                wait_until(lambda: api.inspect(sandbox)["ended_at"], "the sandbox has ended")


def test_work_that_was_done_or_only_accepted_before_a_kill_is_completed(sbx):
    with Server(sbx) as server:
        api = server.client()
        created = api.perform("/v1/sandboxes")
        doomed = api.perform(f"/v1/sandboxes/{api.create()}/status")
        server.kill()
        with store(sbx) as database:
            database.execute("UPDATE operations SET kind = 'stop' WHERE id = ?", [doomed["id"]])
            database.execute(
                "UPDATE operations SET state = 'running', ended_at = NULL, result = NULL "
                "WHERE id IN (?, ?)",
                [created["id"], doomed["id"]],
            )
        server.start()
        for operation, state in (created, "running"), (doomed, "stopped"):
            settled = api.ok("GET", f"/v1/operations/{operation['id']}")["operation"]
            assert (settled["state"], settled["result"]["state"]) == ("succeeded", state)
            assert api.inspect(operation["sandbox"])["state"] == state


def test_terminating_it_ends_its_operations_and_leaves_its_sandboxes(sbx):
    with Server(sbx) as server:
        api = server.client()
        sandbox = api.create()
        running = api.ok("POST", f"/v1/sandboxes/{sandbox}/exec?wait=0", {"command": "sleep 602"})
        server.stop()
        server.start()
        assert api.finish(running)["error"]["code"] == "cancelled"
        assert api.inspect(sandbox)["state"] == "running"
        assert "another server" in sbx("serve", "--listen", "127.0.0.1:0", status=1).stderr


def test_with_a_store_that_cannot_be_written_nothing_is_accepted(sbx):
    with Server(sbx) as server:
        api = server.client()
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, usual[1]))
        assert "store failed" in api.request("POST", "/v1/sandboxes").body["message"]
        assert [api.request("GET", path).status for path in ("/readyz", "/healthz")] == [503, 503]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
        assert api.ok("GET", "/healthz")["store"] == "ok"
        assert api.ok("GET", "/v1/sandboxes?all=true")["sandboxes"] == []


def test_a_newer_or_damaged_store_is_refused_and_left_alone(sbx):
    sbx("token", "list")
    with store(sbx) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 99")
    serve = "serve", "--listen", "127.0.0.1:0"
    assert "version 99" in sbx.error(*serve, status=125, code="unsupported")
    file = sbx.home / "server/server.db"
    file.write_text("not a database\n" * 100)
    assert str(file) in sbx.error(*serve, status=125, code="internal")
    assert file.read_text() == "not a database\n" * 100


def test_wrong_flags_and_rules_stop_it_from_starting(sbx):
    assert "127.0.0.1:7700" in sbx("help", "serve").stdout
    assert "HOST:PORT" in sbx("serve", "--listen", "7700", status=2).stderr
    serve = "serve", "--listen", "127.0.0.1:0"
    assert "bare name" in sbx(*serve, "--host", "https://a.test", status=2).stderr
    assert "secret" in sbx(*serve, env={"SBX_MICROVM_WHEN": "secret"}, status=2).stderr
    assert "sandboxes see" in sbx(*serve, env={"SBX_TOOLS_DIR": sbx.folder}, status=2).stderr


def test_with_json_it_prints_one_object(sbx):
    with sbx.spawn("serve", "--json", "--listen", "127.0.0.1:0") as process:
        line = process.stdout.readline()
        process.terminate()
        assert process.communicate()[0] == b"" and process.returncode == 0
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d+", json.loads(line)["url"])


def test_the_unit_is_valid_and_its_command_serves(sbx):
    text = (ROOT / "packaging/sbx.service").read_text()
    unit = sbx.folder / "sbx.service"
    unit.write_text(text.replace("/usr/local/bin/sbx", str(SBX)))
    verified = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True, check=True
    )
    complaints = [line for line in verified.stderr.splitlines() if "sbx.service" in line]
    assert [line for line in complaints if "DelegateSubgroup" not in line] == []  # new in 254
    flags = re.search(r"^ExecStart=\S+ serve (.*)", text, re.M)[1].replace(":7700", ":0").split()
    with Server(sbx, *flags) as server:
        server.stranger.ok("GET", "/readyz")


def test_sbx_exe_serves_a_virtual_machine(sbx_exe):
    token = sbx_exe("token", "create", "--tenant", "acme").stdout.strip()

    def ask(method, path, body=None):
        """From within Wine's network namespace."""
        curl = ["curl", "-sS", "-X", method, "-H", f"Authorization: Bearer {token}"]
        curl += ["-d", json.dumps(body or {}), f"{url}{path}?wait=150"]
        return json.loads(subprocess.check_output([*sbx_exe.host.enter, *curl]))

    with sbx_exe.spawn("serve", "--listen", "127.0.0.1:0", stderr=subprocess.DEVNULL) as process:
        try:
            url = process.stdout.readline().decode().split()[-1]
            order = {"spec": {"sensitivity": "restricted"}}
            sandbox = ask("POST", "/v1/sandboxes", order)["sandbox"]
            assert (sandbox["backend"], sandbox["state"]) == ("windows-sandbox", "running")
            assert (sandbox["isolation"], sandbox["isolation_rule"]) == ("microvm", "restricted")
            assert ask("POST", "/v1/sandboxes", order)["code"] == "no_capacity"
            path = f"/v1/sandboxes/{sandbox['id']}"
            operation = ask("POST", f"{path}/exec", {"command": "exit 3", "cmd": True})["operation"]
            assert operation["result"]["exit_code"] == 3
            assert ask("DELETE", path)["operation"]["state"] == "succeeded"
        finally:
            sbx_exe.host.kill("sbx.exe serve")
