"""A client believes no more of a server than of a guest."""

import socket

import pytest

from projects import new_project
from remoting import client_at, impostor

ID = "20260101-000000-000abcde"
LINUX = {"name": "linux", "is_posix": True, "takes_policy": True}


@pytest.fixture
def liar():
    with impostor() as server:
        yield server


@pytest.fixture
def client(liar, tmp_path):
    return client_at(tmp_path, {"SANDBOX_URL": liar.url, "SANDBOX_TOKEN": "a-token"})


@pytest.mark.parametrize("sandbox", ["../../x", f"{ID}/../../../x", f"{ID}\0/x", ID + "a" * 30, 7])
def test_an_id_must_be_one(liar, client, sandbox):
    liar.result = {"status": {"sandbox": sandbox}, "backend": LINUX}
    result = {"sandboxes": [{"sandbox": sandbox}]}
    liar.answer = 202, {"operation": {"id": "op-1", "state": "succeeded", "result": result}}
    for command in "status", "create", "list":
        assert "not an id" in client.error(command, status=125, code="internal")
    assert not list(client.folder.glob("**/sandbox.json"))


def test_it_cannot_pass_for_a_local_run(liar, client):
    project = new_project(client)
    local = client.json("job", "--server", "local", "true", cwd=project)["sandbox"]
    log = client.audit(local)
    liar.result = {"status": {"sandbox": local}, "backend": LINUX}
    for command in "create", "stop":
        assert "another run" in client.error(command, status=1, code="conflict")
    assert client.audit(local) == log


def test_its_paths_and_its_text_stay_its_own(liar, client):
    lies = {"folder": "/usr", "screenshots": ["/usr/a.png"], "name": "\x1b[2J"}
    status = {"sandbox": ID, "policy": {"workspace": "/usr", "timeout_ms": 2**63 - 1}, **lies}
    liar.result = {"status": status, "backend": LINUX, **status}
    shown = client.json("status")
    assert shown["folder"] == f"{client.home}/runs/{ID}" and "screenshots" not in shown
    assert "/usr" not in (client.home / "runs" / ID / "sandbox.json").read_text()
    assert "\x1b" not in client("status").stdout
    other = ID.replace("abcde", "fffff")
    assert "asked for" in client.error("status", "--sandbox", other, status=125, code="internal")


def test_a_redirect_is_not_followed(liar, client):
    liar.answer = 307, {}
    assert "redirect" in client.error("status", status=125, code="internal")
    assert liar.requests == ["/v1/channel"]


def test_doctor_tells_of_a_wrong_clock_and_a_broken_store(liar, client):
    liar.answer = 503, {"version": "0.0.1", "time_ms": 0, "store": "the disk is full"}
    checks = {check["name"]: check for check in client.json("doctor", status=1)["checks"]}
    states = [checks[name]["status"] for name in ("server", "clock", "store")]
    assert states == ["warning", "warning", "failed"]
    assert "behind" in checks["clock"]["detail"] and "full" in checks["store"]["detail"]


def test_nothing_runs_here_in_place_of_a_server_that_is_down(client):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        down = {"SANDBOX_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        for command in "create", "status", "changes":
            assert "sbx doctor" in client.error(command, env=down, status=125, code="internal")
        assert client.json("doctor", env=down, status=1)["checks"][-1]["name"] == "server"
    assert not client.home.exists()


def test_a_password_in_the_url_is_not_repeated(client):
    for url in "https://me:hunter2@localhost", "me:hunter2@localhost":
        said = client.error("list", "--server", url, status=2, code="invalid_request")
        assert "hunter2" not in said
