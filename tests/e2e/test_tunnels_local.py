"""`sbx tunnel` with no server. The sandboxes' network is off."""

import re
import socket

import pytest

from harness import wait_until
from projects import write
from visitors import visit

SERVE = ["--", "python3", "-m", "http.server", "8000", "-d", "/usr/share", "--bind", "::1"]


def test_a_tunnel_is_a_port_on_the_loopback_until_it_is_deleted(sbx):
    made = sbx.json("create", "--publish", "9:0", "--", "true")
    published = made["tunnels"]
    told = sbx("tunnel", "create", 8000, "--subdomain", "Docs").stdout
    port = int(re.match(r"http://docs\.localhost:(\d+) leads to port 8000, where nothing", told)[1])
    sbx("exec", "--", "sh", "-c", "python3 -m http.server 8000 -d /usr >/dev/null 2>&1 &")
    wait_until(lambda: sbx.json("tunnel", "list")["tunnels"][1]["ready"], "it listens")
    assert b"share/" in visit(f"http://docs.localhost:{port}").body
    assert "taken" in sbx.error(
        "tunnel", "create", 1, "--subdomain", "docs", status=1, code="conflict"
    )
    assert re.search(r"--publish +9 +no .*\ntun_\w+ +8000 +yes", sbx("tunnel", "list").stdout)

    with socket.create_connection(("127.0.0.1", port), timeout=60) as idle:
        visit(f"http://docs.localhost:{port}")  # so the idle one has been accepted
        sbx("tunnel", "delete", "docs")
        assert idle.recv(1) == b""
    with pytest.raises(ConnectionRefusedError):
        visit(f"http://docs.localhost:{port}")
    assert sbx.json("status")["tunnels"] == published
    sbx.error("tunnel", "delete", "docs", status=1, code="not_found")
    events = [entry["event"] for entry in sbx.audit(made["sandbox"])]
    assert [event for event in events if "tunnel" in event] == ["tunnel_opened", "tunnel_closed"]


def test_exposures_are_ready_when_create_returns_and_end_with_the_sandbox(anyone):
    (tunnel,) = anyone.json("create", "--expose", "8000:web", *SERVE)["tunnels"]
    assert tunnel["ready"] and tunnel["hostname"] == "web.localhost"
    assert b"doc/" in visit(tunnel["public_url"]).body
    anyone("delete")
    with pytest.raises(ConnectionRefusedError):
        visit(tunnel["public_url"])


@pytest.mark.parametrize("text", ["0", "65536", "web", "80:", "80:a.b", "80:-a", "80:" + "a" * 64])
def test_a_bad_exposure_is_refused_before_anything_boots(sbx, text):
    assert "--exposures" in sbx.error(
        "create", "--exposures", text, status=2, code="invalid_request"
    )
    assert sbx.json("runs")["runs"] == []


def test_an_agent_gets_a_tunnel_only_if_the_user_allows_any_free_port(sbx, connect):
    exposures = [{"container_port": 80}]
    connect().refusal("create", "denied", exposures=exposures)
    assert sbx.json("list")["sandboxes"] == []
    write(sbx.config.parent, {"config.yaml": "agent_ports: [0]\n"})
    agent = connect()
    (first,) = agent("create", exposures=exposures)["tunnels"]
    second = agent("tunnel_create", container_port=81, subdomain="b")["tunnel"]
    agent("tunnel_delete", tunnel=first["id"])
    assert agent("inspect")["tunnels"] == [second]


def test_a_tunnel_outlasts_a_fork_and_stays_the_parents(sbx):
    made = sbx.json("create", "--expose", "8000:web", *SERVE)
    sbx.env["SBX_SANDBOX"] = made["sandbox"]
    (fork,) = sbx.json("fork")["sandboxes"]
    assert fork["tunnels"] == []
    assert [action["status"] for action in sbx.json("log")["actions"]] == ["ended"]
    sbx("exec", "python3 -m http.server 8000 -d /usr >/dev/null 2>&1 &")
    wait_until(lambda: sbx.json("tunnel", "list")["tunnels"][0]["ready"], "it listens")
    assert b"share/" in visit(made["tunnels"][0]["public_url"]).body
