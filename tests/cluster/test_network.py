"""What a pod reaches in each mode. The only host that it tries is the hub."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cluster.settings import HUB
from cluster.using import create_all


@pytest.fixture
def sites(tmp_path):
    """Two addresses on the hub that serve /hello."""
    (tmp_path / "hello").write_text("greetings")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    servers = [ThreadingHTTPServer((HUB, 0), handler) for _ in range(2)]
    for server in servers:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
    yield [f"{HUB}:{server.server_port}" for server in servers]
    for server in servers:
        server.shutdown()
        server.server_close()


def test_each_mode_reaches_what_it_should(sbx, sites):
    listed, other = sites
    off, allowlist, blocklist, on = create_all(
        sbx,
        ["--network", "off"],
        ["--network", "allowlist", "--allow", listed],
        ["--network", "blocklist", "--allow", listed, "--block", other],
        ["--network", "on"],
    )

    def fetch(status, site, *words):
        curl = ["curl", "-fs", *words, f"http://{site}/hello"]
        run = sbx("exec", "--sandbox", status["sandbox"], "--", *curl, status=None)
        return run.stdout or run.returncode

    directly = ["--noproxy", "*", "--connect-timeout", "0.5"]
    assert fetch(on, other) == "greetings"
    assert fetch(off, listed, *directly) == fetch(allowlist, listed, *directly) == 28
    for status in allowlist, blocklist:
        assert (fetch(status, listed), fetch(status, other)) == ("greetings", 22)
        blocked = sbx.json("inspect", "--sandbox", status["sandbox"])["blocked"]
        assert [attempt["destination"] for attempt in blocked] == [other]
    assert on["address"].startswith("10.78.") and off["address"] is None
