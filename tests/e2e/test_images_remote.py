"""What a remote caller can make a server pull, in a network namespace that leads nowhere."""

import json
import subprocess
from contextlib import ExitStack

import pytest

from harness import wait_until
from hosts import IS_ROOT
from images import Image, Registry
from internet import PORT, PRIVATE, Internet
from serving import Server

HONEST, MISLEADING = 5000, 5001
HOSTS = ["one.test", "loop.test", "inner.test"]


@pytest.fixture
def world(sbx, tmp_path):
    """Moves sbx there. One registry serves an image, and another redirects to the loopback."""
    registry = Registry(tmp_path)
    with registry.running():
        registry.push(Image({"mark": "here\n"}), "tool")
    rules = tmp_path / "registries.conf"
    places = [f"{host}:{port}" for host in HOSTS for port in (HONEST, MISLEADING)]
    rules.write_text("".join(f'[[registry]]\nlocation="{at}"\ninsecure=true\n' for at in places))
    world = Internet(tmp_path / "internet", f"mount --bind {rules} /etc/containers/registries.conf")
    redirect = {"name": "redirect", "options": {"baseurl": f"http://loop.test:{PORT}"}}

    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.kill if "stdin" not in options else process.stdin.close)
            return process

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = start(*world.prefix, "sh", "-c", "echo; exec cat", **pipes)
        holder.stdout.readline()
        user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        sbx.as_user = ["nsenter", f"--target={holder.pid}", *user, "--net", "--mount", "--wd=."]
        sbx.env["SBX_CACHE"] = tmp_path / "cache"
        for port, settings in (HONEST, {}), (MISLEADING, {"middleware": {"storage": [redirect]}}):
            log = stack.enter_context(registry.log.open("a"))
            start(*sbx.as_user, *registry.command(f":{port}", **settings), stdout=log, stderr=log)
            wait_until(lambda: f"]:{port}" in registry.log.read_text(), "the registry listens")
        world.requests = registry.requests
        yield world
        sbx.as_user = []


def test_a_remote_caller_pulls_only_from_public_addresses(sbx, world):
    with Server(sbx, env={"SBX_TRUSTED_REGISTRIES": f"inner.test:{HONEST}/tool"}) as server:
        env = {**server.client().env, "SBX_HOME": sbx.folder / "client"}

        def refusal(name):
            return sbx.error("create", "--image", name, env=env, status=1, code="denied")

        for host in "127.0.0.1", "loop.test", PRIVATE:
            assert "trusted_registries" in refusal(f"{host}:{HONEST}/tool")
        assert world.requests("/tool/") == 0
        assert "loop.test has no public address" in refusal(f"one.test:{MISLEADING}/tool")
        assert world.requests("/blobs/") and world.asked() == []
        assert "path on the server" in refusal(Image().save(sbx.folder / "layout"))

        for host in "one.test", "inner.test":
            status = sbx.json("create", "--image", f"{host}:{HONEST}/tool", env=env)
            said = sbx("exec", "--sandbox", status["sandbox"], "cat /mark", env=env).stdout
            assert said == "here\n"
        order = {"agent": "aider", "image": f"one.test:{HONEST}/tool"}
        curl = [*sbx.as_user, "curl", "-sS", "--noproxy", "*", "-d", json.dumps(order)]
        curl += ["-H", f"Authorization: Bearer {env['SANDBOX_TOKEN']}"]
        said = subprocess.check_output([*curl, f"{server.url}/v1/commands/agent/run?wait=150"])
        result = json.loads(said)["operation"]["result"]
        assert result["exit_code"] == 127 and str(sbx.home) not in str(result["workspace"])
        assert [path.name for path in sorted(sbx.folder.glob("cache/images/*"))] == [
            "public",
            "user",
        ]

    # The user is led there, so the trap does work.
    sbx("create", "--image", f"one.test:{MISLEADING}/tool", env={"SBX_CACHE": "other"}, status=None)
    assert world.asked()[0]["address"] == "127.0.0.1"
