"""--publish. The sandboxes' network is off, and the only traffic is ours, on the loopback."""

import re
import shutil
import socket
from http.client import HTTPConnection
from pathlib import Path

import pytest

from apps import PYTHON
from harness import FOREIGN, wait_until
from projects import Jobs, hand_over, new_project, write

SERVE = ["-m", "http.server", "8000", "--bind"]


def get(port, path="/"):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path)
    return connection.getresponse().read()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_published_vite_server_is_announced_and_answers_the_host(anyone):
    job = Jobs(anyone, {"index.html": "<h1>From Vite</h1>"})
    shutil.copytree(FOREIGN / "vite", job.folder, symlinks=True, dirs_exist_ok=True)
    hand_over(anyone)
    path = {"PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin"}
    with job.spawn("--publish", "5173:0", "exec node_modules/.bin/vite", env=path) as process:
        try:
            news = process.stderr.readline().decode()
            ready = re.fullmatch(r"sbx: Port 5173 is ready at http://127.0.0.1:(\d+)\n", news)
            assert ready, news
            page = get(ready[1])
            assert b"From Vite" in page and b"/@vite/client" in page
        finally:
            process.terminate()
    with pytest.raises(ConnectionRefusedError):
        get(ready[1])


def test_create_waits_for_its_server_and_the_port_is_on_the_loopback_only(sbx):
    port, folder = free_port(), new_project(sbx)
    (folder / "large").write_bytes(large := bytes(range(256)) * 20_000)
    words = ["--workspace", folder, "--publish", f"8000:{port}", "--", "python3", *SERVE, "0.0.0.0"]
    made = sbx.json("create", *words)
    url = f"http://127.0.0.1:{port}"
    assert made["tunnels"] == [{"port": 8000, "host_port": port, "url": url, "ready": True}]
    assert made["network"] == "off" and get(port, "/large") == large
    rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()]
    listeners = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    assert listeners == [f"0100007F:{port:04X}"]
    assert f"port 8000   {url} (ready)" in sbx("status").stdout

    message = sbx.error("create", "--publish", port, status=1, code="conflict")
    assert f"127.0.0.1:{port} is in use" in message and f"--publish {port}:0" in message
    with socket.create_connection(("127.0.0.1", port)):  # an idle client does not hold up the end
        sbx("delete")


def test_create_does_not_wait_for_a_command_that_has_ended(sbx):
    made = sbx.json("create", "--publish", "8000:0", "--", "true")
    assert "guest_process_exited" in [entry["event"] for entry in sbx.audit(made["sandbox"])]
    assert made["tunnels"][0]["ready"] is False
    with pytest.raises(ConnectionError):
        get(made["tunnels"][0]["host_port"])


def test_a_windows_server_answers_the_host(sbx):
    (tunnel,) = sbx.json("start", "--publish", "8000:0")["tunnels"]
    folder = sbx.json("push", PYTHON)["path"]
    sbx("launch", rf"{folder}\python.exe", "--args", " ".join([*SERVE, "127.0.0.1"]))
    wait_until(lambda: sbx.json("status")["tunnels"][0]["ready"], "it listens")
    assert b"python.exe" in get(tunnel["host_port"])
    later = sbx.json("tunnel", "create", 8000)["tunnel"]
    assert later["ready"] and b"python.exe" in get(later["host_port"])


@pytest.mark.parametrize("port", ["0", "65536", "a", "1:", "1:2:3", "0.0.0.0:80"])
def test_what_is_no_port_is_refused(sbx, port):
    assert "PORT:HOST_PORT" in sbx.error(
        "create", "--publish", port, status=2, code="invalid_request"
    )


def test_a_host_port_cannot_be_given_twice(sbx):
    words = "create", "--publish", "8000", "--publish", "80:8000"
    assert "8000 is given twice" in sbx.error(*words, status=2, code="invalid_request")


def test_an_agent_publishes_only_where_the_user_allows(sbx, connect):
    port = free_port()
    connect().refusal("create", "denied", publish=[port])
    write(sbx.config.parent, {"config.yaml": f"agent_ports: [{port}]\n"})
    agent = connect()
    agent.refusal("create", "denied", publish=[f"{port}:0"])
    assert agent("create", publish=[f"80:{port}"])["tunnels"][0]["host_port"] == port
