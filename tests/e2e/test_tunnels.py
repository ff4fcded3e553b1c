"""Tunnels through a server. The sandboxes' network is off, and all traffic is on the loopback."""

import hashlib
import json
import re
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead

import pytest

from harness import FOREIGN, ROOT, wait_until
from serving import Server
from visitors import visit

APP = ["python3", "-c", (ROOT / "tests/web_app.py").read_text()]
LARGE = bytes(range(256)) * 20_000
UPGRADE = b"Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n"


def authorize(server, host):
    return server.stranger.request("GET", f"/v1/tunnels/authorize?domain={host}").status


def open_socket(server, subdomain):
    """A connection that the app has upgraded. It shouts each line back."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        stream = connection.makefile("rwb", 0)
    host = f"{subdomain}.localhost".encode()
    stream.write(b"GET /socket HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (host, UPGRADE))
    assert stream.readline().startswith(b"HTTP/1.1 101")
    assert b"Upgrade: websocket\r\n" in list(iter(stream.readline, b"hello\n"))
    return stream


@pytest.fixture(scope="module")
def app(server):
    """A sandbox of acme's with the app in it."""
    api = server.client()
    sandbox = api.create(command=APP, exposures=[{"container_port": 8000, "subdomain": "app"}])
    wait_until(lambda: api.inspect(sandbox)["tunnels"][0]["ready"], "the app listens")
    return sandbox


@pytest.fixture
def url(server, app):
    return f"http://app.localhost:{server.port}"


def test_create_exec_tunnel_and_delete(server):
    api = server.client()
    sandbox = api.create()
    assert api.exec(sandbox, "sh", "-c", "echo hi > index.html; exit 3")["exit_code"] == 3
    made = api.ok("POST", f"/v1/sandboxes/{sandbox}/tunnels", {"container_port": 8000})
    tunnel = made["tunnel"]
    assert api.finish(made)["result"]["tunnel"] == tunnel
    assert tunnel["public_url"] == f"http://{tunnel['subdomain']}.localhost:{server.port}"
    assert api.ok("GET", f"/v1/sandboxes/{sandbox}/tunnels")["tunnels"] == [tunnel]
    refused = visit(tunnel["public_url"])
    assert refused.status == 502 and b"nothing listens on port 8000" in refused.body

    api.exec(sandbox, "sh", "-c", "python3 -m http.server 8000 >/dev/null 2>&1 &")
    wait_until(lambda: visit(tunnel["public_url"]).body == b"hi\n", "it is served")
    assert authorize(server, tunnel["hostname"]) == 204
    assert api.delete(sandbox)["state"] == "succeeded"
    assert visit(tunnel["public_url"]).status == authorize(server, tunnel["hostname"]) == 404
    api.delete(api.create(exposures=[{"container_port": 1, "subdomain": tunnel["subdomain"]}]))


def test_the_command_line_makes_tunnels_through_a_server(server):
    sbx, remote = server.sbx, {"env": server.client("cli").env}
    (first,) = sbx.json("create", "--expose", "8000:first", "--", *APP, **remote)["tunnels"]
    second = sbx.json("tunnel", "create", 8000, **remote)["public_url"]
    assert first["public_url"] == f"http://first.localhost:{server.port}"
    wait_until(lambda: visit(second).status == 200, "the app listens")
    sbx("tunnel", "delete", "first", **remote)
    assert [each["url"] for each in sbx.json("tunnel", "list", **remote)["tunnels"]] == [second]
    assert f"{server.url}/view/" in sbx("view", **remote).stdout
    sbx("delete", **remote)


def test_a_request_arrives_whole_and_says_where_it_came_from(url):
    headers = {"X-Forwarded-Host": "forged", "Connection": "X-Hop", "X-Hop": "1", "X-Own": "2"}
    for body in LARGE, iter([LARGE[:7], LARGE[7:]]):
        response = visit(url, "/a%20b?c=d", "POST", body, headers)
        seen = json.loads(response.body)
        assert (seen["path"], seen["sha256"]) == ("/a%20b?c=d", hashlib.sha256(LARGE).hexdigest())
    got = seen["headers"]
    assert got["Host"] == got["X-Forwarded-Host"] == url.removeprefix("http://")
    assert (got["X-Forwarded-For"], got["X-Forwarded-Proto"]) == ("127.0.0.1", "http")
    assert got["X-Own"] == "2" and "X-Hop" not in got
    assert response.headers.get_all("Set-Cookie") == ["a=1", "b=2"]


def test_responses_of_every_framing_come_back(server, url):
    assert visit(url, "/large").body == LARGE
    assert visit(url, "/large", "HEAD").headers["Content-Length"] == str(len(LARGE))
    assert visit(url, "/until-close").body == b"to the end"
    assert visit(url, "/interim").body == b"ok"
    with pytest.raises(IncompleteRead):
        visit(url, "/cut")
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET", "/events", headers={"Host": "app.localhost"})
        assert connection.getresponse().readline() == b"first\n"


@pytest.mark.parametrize("path", ["/not-http", "/nothing", "/two-lengths", "/unasked-switch"])
def test_an_improper_answer_is_a_bad_gateway(url, path):
    assert visit(url, path).status == 502


def test_a_proxys_connection_can_go_on_to_the_api_and_the_guest_has_no_part_in_that(server, url):
    token = {"Authorization": f"Bearer {server.token('acme')}"}
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as shared:
        assert visit(url, "/two-answers", over=shared).body == b"ok"
        first = shared.sock
        whoami = visit(server.url, "/v1/whoami", headers=token, over=shared)
        assert json.loads(whoami.body)["tenant"] == "acme" and shared.sock is first


def test_a_tunnel_and_the_api_share_no_origin(server, url):
    for path in "/healthz", "/v1/whoami", "/view/", "/mcp":
        assert json.loads(visit(url, path).body)["path"] == path
        assert visit(f"http://none.localhost:{server.port}", path).status == 404
    server.client().refusal(403, "denied", "GET", "/v1/whoami", headers={"Origin": url})


def test_a_websocket_lasts_until_its_tunnel_is_deleted(server, app):
    api, tunnels = server.client(), f"/v1/sandboxes/{app}/tunnels"
    tunnel = api.ok("POST", tunnels, {"container_port": 8000, "subdomain": "ws"})["tunnel"]
    with open_socket(server, "ws") as stream:
        stream.write(b"ping\n")
        assert stream.readline() == b"PING\n"
        assert api.finish(api.ok("DELETE", f"{tunnels}/{tunnel['id']}"))["state"] == "succeeded"
        assert stream.read(1) == b""
    assert visit(tunnel["public_url"]).status == 404
    api.refusal(404, "not_found", "DELETE", f"{tunnels}/{tunnel['id']}")


@pytest.mark.parametrize(
    "host",
    ["", "app", "localhost", "x.app.localhost", "app.localhost:80", "app.localhost.x", "tun"],
)
def test_only_a_live_tunnels_exact_name_is_authorized(server, app, host):
    assert (authorize(server, host), authorize(server, "APP.localhost")) == (404, 204)


def test_a_name_has_one_holder_among_all_tenants(server, app, url):
    other = server.client("globex")
    own = other.create()
    wanted = {"container_port": 80, "subdomain": "App"}
    message = other.refusal(409, "conflict", "POST", f"/v1/sandboxes/{own}/tunnels", wanted)
    assert "acme" not in message and app not in message
    other.refusal(404, "not_found", "DELETE", f"/v1/sandboxes/{own}/tunnels/app")
    other.refusal(404, "not_found", "DELETE", f"/v1/sandboxes/{app}/tunnels/app")
    assert other.request("POST", "/v1/sandboxes", {"spec": {"exposures": [wanted]}}).status == 409
    assert visit(url).status == 200


@pytest.mark.parametrize("sensitivity", ["confidential", "restricted"])
def test_a_sensitive_sandbox_has_no_tunnel(sbx, sensitivity):
    sbx.config.parent.mkdir(parents=True)
    sbx.config.write_text("microvm_when: [untrusted_repo]\n")
    with Server(sbx) as server:
        api, spec = server.client(), {"sensitivity": sensitivity}
        exposed = {"spec": {**spec, "exposures": [{"container_port": 80}]}}
        assert sensitivity in api.refusal(403, "denied", "POST", "/v1/sandboxes", exposed)
        path = f"/v1/sandboxes/{api.create(**spec)}/tunnels"
        assert sensitivity in api.refusal(403, "denied", "POST", path, {"container_port": 80})


def test_the_operators_domain_is_used_and_a_tunnel_outlasts_a_crash(sbx):
    flags = ["--tunnel-domain", "Example.test", "--tunnel-scheme", "https"]
    with Server(sbx, *flags, "--host", "api.example.test") as server:
        api = server.client()
        sandbox = api.create(command=APP, exposures=["8000:web"])
        assert api.inspect(sandbox)["tunnels"][0]["public_url"] == "https://web.example.test"
        wanted = {"container_port": 8000, "subdomain": "api"}
        api.refusal(409, "conflict", "POST", f"/v1/sandboxes/{sandbox}/tunnels", wanted)
        server.kill()
        server.start()
        wait_until(lambda: api.inspect(sandbox)["tunnels"][0]["ready"], "the app listens")
        seen = json.loads(visit("https://web.example.test", port=server.port).body)
        assert seen["headers"]["X-Forwarded-Proto"] == "https"
        health = visit("https://api.example.test", "/healthz", port=server.port)
        assert json.loads(health.body)["status"] == "ok"
    assert "not a domain" in sbx("serve", "--tunnel-domain", "127.0.0.1", status=2).stderr


def test_the_documented_caddyfile_gets_certificates_for_live_tunnels_alone(sbx):
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    domain, folder = "tunnels.example.net", sbx.folder
    with Server(sbx, "--tunnel-domain", f"{domain}:{port}", "--tunnel-scheme", "https") as server:
        api = server.client()
        sandbox = api.create(command=APP, exposures=["8000:web"])
        text = re.search(r"```caddyfile\n{(.*?)```", (ROOT / "docs/tunnels.md").read_text(), re.S)[
            1
        ]
        offline = f"https_port {port}\ndefault_bind 127.0.0.1\nauto_https disable_redirects\n"
        offline += "admin off\nlocal_certs\nskip_install_trust"
        (folder / "Caddyfile").write_text("{\n" + offline + text.replace("7700", str(server.port)))
        root = folder / ".local/share/caddy/pki/authorities/local/root.crt"

        def fetch(url):
            via = ["--noproxy", "*", "--connect-to", "::127.0.0.1:", "--cacert", root]
            return subprocess.run(["curl", "-sfm", "30", *via, url], capture_output=True)

        command = [FOREIGN / "caddy/usr/bin/caddy", "run", "--config", folder / "Caddyfile"]
        with subprocess.Popen(command, env={"HOME": folder}) as caddy:
            try:
                url = api.inspect(sandbox)["tunnels"][0]["public_url"]
                seen = json.loads(wait_until(lambda: fetch(url).stdout, "Caddy answers"))
                assert seen["headers"]["Host"] == f"web.{domain}:{port}"
                assert fetch(url.replace("web", "none")).returncode == 35  # no handshake
            finally:
                caddy.kill()
