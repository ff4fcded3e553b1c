"""The processes that live long hold no more after many calls than after a few."""

import os
import re
from collections import Counter
from pathlib import Path

from harness import HELLO, descendants, wait_until
from mcp_client import Client
from serving import Server
from soak import scale
from soak.aftermath import reap_orphans

SLACK = Counter(descriptors=0, threads=4, kilobytes=1024)  # idle workers stay a while


def holdings(pids):
    total = Counter()
    for pid in pids:
        status = Path(f"/proc/{pid}/status").read_text()
        total["descriptors"] += len(os.listdir(f"/proc/{pid}/fd"))
        total["threads"] += int(re.search(r"Threads:\s*(\d+)", status)[1])
        total["kilobytes"] += int(re.search(r"RssAnon:\s*(\d+)", status)[1])
    return total


def check_growth(pids, use, times):
    """The first quarter fills caches and lists of recent things."""
    for number in range(times):
        if number == times // 4:
            early = holdings(pids)
        use()
        reap_orphans()
    print(f"after {times // 4} and {times} rounds: {dict(early)}, {dict(holdings(pids))}")
    wait_until(lambda: holdings(pids) <= early + SLACK, "it holds no more than before", 20)


def ours():
    names = r"__supervise|sbx-guest|^/\S*/guest"
    return [pid for pid, line in descendants().items() if re.search(names, line)]


def test_a_sandbox_for_commands(sbx):
    def use():
        assert sbx("exec", "--", "cat", stdin=b"text").stdout == "text"
        sbx("exec", "--", "missing", status=127)
        sbx("status")

    sbx("create")
    check_growth(ours(), use, scale.CALLS)
    sbx("delete")


def test_a_desktop(sbx):
    def use():
        sbx("exec", "exit 3", status=3)
        sbx("ui", "click", "--name", "Greet")
        sbx("shot")

    sbx("run", HELLO, "--wait", "0", "--keep")
    check_growth(ours(), use, scale.CALLS // 5)
    sbx("stop")


def test_the_mcp_server(sbx):
    def use():
        client("create")
        assert client("exec", argv=["echo", "text"])["stdout"] == "text\n"
        client("delete")

    client = Client(sbx)
    with client.process:
        try:
            check_growth([client.process.pid], use, scale.CALLS // 2)
        finally:
            client.close()


def test_the_server(sbx):
    def use():
        sandbox = api.create()
        assert api.exec(sandbox, "echo", "text")["stdout"] == "text\n"
        api.delete(sandbox)
        sbx("job", "--", "true", cwd=project, env=api.env)

    project = sbx.folder / "project"
    project.mkdir()
    with Server(sbx) as server:
        api = server.client()
        check_growth([server.process.pid], use, scale.CALLS // 2)
    assert server.log()
