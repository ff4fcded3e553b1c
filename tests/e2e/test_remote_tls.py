"""HTTPS, through the Caddyfile that comes with sbx."""

import random
import socket
import subprocess
from contextlib import contextmanager

from apps import FAULTS
from harness import FOREIGN, ROOT, wait_until
from projects import new_project
from remoting import client_at, into_network_of, served_by_sbx_exe

CADDY = FOREIGN / "caddy/usr/bin/caddy"
NOISE = random.Random(7).randbytes(3 << 20)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def caddy(folder, upstream, prefix=()):
    """Gives its URL and its CA's certificate."""
    port = free_port()
    env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "SBX_SITE": f"localhost:{port}"}
    env["SBX_UPSTREAM"] = upstream.removeprefix("http://")
    log = folder / "caddy.log"
    command = [*prefix, CADDY, "run", "--config", ROOT / "packaging/Caddyfile"]
    with open(log, "wb") as errors, subprocess.Popen(command, env=env, stderr=errors) as process:
        try:
            root = folder / ".local/share/caddy/pki/authorities/local/root.crt"
            url = f"https://localhost:{port}"
            probe = [
                *prefix,
                "curl",
                "-sfo/dev/null",
                "--noproxy",
                "*",
                "--cacert",
                root,
                f"{url}/readyz",
            ]
            wait_until(lambda: process.poll() or not subprocess.call(probe), "Caddy answers")
            assert process.poll() is None, log.read_text()
            listening = subprocess.check_output([*prefix, "ss", "-Hlntup"], text=True).splitlines()
            own = [line.split()[4] for line in listening if f"pid={process.pid}," in line]
            assert own == [f"127.0.0.1:{port}"], "it has no admin API, and nothing beyond loopback"
            yield url, root
        finally:
            process.kill()
    assert "installing root certificate" not in log.read_text()


@contextmanager
def misnamed(folder, prefix=()):
    """A TLS server on localhost whose certificate, which it gives, is for another name."""
    port, key, certificate = free_port(), folder / "key.pem", folder / "other.pem"
    subprocess.run(
        [
            "openssl",
            "req",
            "-x509",
            "-nodes",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
        ]
        + ["-subj", "/CN=other.test", "-addext", "subjectAltName=DNS:other.test"]
        + ["-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    command = [*prefix, "openssl", "s_server", "-www", "-accept", f"127.0.0.1:{port}"]
    command += ["-key", key, "-cert", certificate]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert any(line.startswith(b"ACCEPT") for line in process.stdout)
            yield f"https://localhost:{port}", certificate
        finally:
            process.kill()


def assert_verifies(client, folder, url, prefix=()):
    def refusal(server, ca_file, status=125, code="unauthorized"):
        env = {"SBX_CA_FILE": ca_file}
        return client.error("list", "--server", server, env=env, status=status, code=code)

    assert "not trusted" in refusal(url, None)
    assert "cannot read certificates" in refusal(url, ROOT / "LICENSE", code="internal")
    with misnamed(folder, prefix) as (other_url, other):
        assert "not trusted" in refusal(url, other)
        assert "not trusted" in refusal(other_url, other)


def test_a_linux_client(server, tmp_path):
    with caddy(tmp_path, server.url) as (url, root):
        client = client_at(tmp_path, {"SANDBOX_TOKEN": server.token("acme")})
        assert_verifies(client, tmp_path, url)
        client("config", "set-server", url, "--ca-file", root)
        assert client.json("doctor")["ok"]
        project = new_project(client)
        run = client("job", "--apply", "tee noise", stdin=NOISE, binary=True, cwd=project)
        assert run.stdout == NOISE == (project / "noise").read_bytes()
    assert server.token("acme") not in (tmp_path / "caddy.log").read_text()


def test_a_windows_client(sbx_exe, tmp_path):
    inside = into_network_of(sbx_exe.host)
    with served_by_sbx_exe(sbx_exe) as env, caddy(tmp_path, env["SANDBOX_URL"], inside) as (
        url,
        root,
    ):
        sbx_exe.env.update(env, SANDBOX_URL=url, SBX_CA_FILE=root)
        assert_verifies(sbx_exe, tmp_path, url, inside)
        assert sbx_exe.json("start")["server"] == url
        sbx_exe("push", FAULTS)
        cat = ["--", r"C:\apps\faults.exe", "cat"]
        assert sbx_exe("exec", *cat, stdin=NOISE, binary=True).stdout == NOISE
        sbx_exe("stop")
