"""The allowlist and blocklist modes. Every sandbox is started in the namespace of an Internet."""

import base64
import json
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from apps import both_widths, program
from harness import wait_until
from internet import PORT, PRIVATE, PUBLIC, SECOND_PORT, TLS_PORT, UPSTREAM_PORT, Internet
from projects import Jobs, write

CURL = "curl -sS --max-time 60"
ALLOW_ONE = ("--network", "allowlist", "--allow", "one.test")
HELLO = "greetings\n"


@pytest.fixture
def internet(tmp_path):
    return Internet(tmp_path / "internet")


@pytest.fixture
def job(sbx, internet):
    jobs = Jobs(sbx)
    return lambda *words, **options: jobs.json(*words, prefix=internet.prefix, **options)


def attempts(sbx, result):
    return [entry for entry in sbx.audit(result["sandbox"]) if entry["event"] == "network"]


def outcomes(job, hosts, *flags, **options):
    """{host: the first line that it answers}"""
    script = f"for host in {' '.join(hosts)}; do {CURL} http://$host:{PORT}/hello | head -n1; done"
    return dict(zip(hosts, job(*flags, script, **options)["stdout"].splitlines(), strict=True))


def stock(folder, url):
    """Puts a package for npm, one for pip and a git repository on the server."""
    manifest = {"name": "tiny", "version": "1.0.0"}
    files = {"package.json": json.dumps(manifest), "index.js": "console.log('from npm')"}
    source = write(folder / "source", files)
    with tarfile.open(folder / "tiny.tgz", "w:gz") as archive:
        archive.add(source, "package")
    versions = {"1.0.0": {**manifest, "dist": {"tarball": f"{url}/tiny.tgz"}}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    write(folder, {"npm/tiny": json.dumps(listing)})

    (folder / "pip/tiny").mkdir(parents=True)
    with zipfile.ZipFile(folder / "pip/tiny/tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('from pip')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.dist-info/RECORD", "")

    git = """git init -q; git add .; git -c user.name=T -c user.email=t@a.test commit -qm 'from git'
        git update-server-info"""
    subprocess.run(["sh", "-ec", git], cwd=source, check=True)


def test_npm_pip_and_git_reach_the_one_allowed_server_and_nothing_else(anyone, internet):
    url = f"http://127.0.0.1:{PORT}"
    stock(internet.folder, url)
    script = f"""
        echo {{}} >package.json
        npm install --registry {url}/npm --no-audit --no-update-notifier tiny >&2
        node -e 'require("tiny")'
        python3 -m pip install -q --disable-pip-version-check -i {url}/pip -t lib tiny
        python3 lib/tiny.py
        git clone -q {url}/source/.git clone; git -C clone log --format=%s
        ! git clone -q http://127.0.0.1:{SECOND_PORT}/source/.git second
        for host in 127.0.0.1 {PUBLIC}; do ! {CURL} --noproxy '*' $host:{PORT}/direct; done"""
    path = {"PATH": f"/usr/bin:/bin:{Path(shutil.which('npm')).parent}"}
    flags = ["--network", "allowlist", "--allow", f"127.0.0.1:{PORT}"]
    result = Jobs(anyone).json(*flags, script, prefix=internet.prefix, env=path)

    assert result["stdout"] == "from npm\nfrom pip\nfrom git\n"
    assert {(each["address"], each["port"]) for each in internet.asked()} == {("127.0.0.1", PORT)}
    assert not [each for each in internet.asked() if "direct" in each["line"]]
    second, ignored = f"127.0.0.1:{SECOND_PORT}", f"{PUBLIC}:{PORT}"
    assert [each["destination"] for each in result["blocked"]] == [second, ignored]
    notes = " ".join(result["notes"])
    assert f"--allow {second} allows it" in notes and f"{ignored}: the program ignored" in notes
    (refused,) = [each for each in attempts(anyone, result) if each["outcome"] != "allowed"]
    assert (refused["port"], refused["outcome"]) == (SECOND_PORT, "refused")
    assert refused["process"] == "git-remote-http"


def test_a_request_and_a_tunnel_are_recorded_with_their_bytes_and_command(sbx, job, internet):
    (internet.folder / "large").write_bytes(bytes(range(256)) * 20_000)
    script = f"for how in '' -p; do {CURL} $how one.test:{PORT}/large | cksum; done"
    result = job(*ALLOW_ONE, script)
    expected = subprocess.check_output(["cksum"], input=(internet.folder / "large").read_bytes())
    assert result["stdout"] == expected.decode() * 2
    assert len(attempts(sbx, result)) == 2
    for entry in attempts(sbx, result):
        assert (entry["host"], entry["port"], entry["address"]) == ("one.test", PORT, PUBLIC)
        assert (entry["outcome"], entry["process"]) == ("allowed", "curl")
        assert entry["commands"] == [f"sh -ec {script}"]
        assert 50 < entry["bytes_sent"] < 500 and 0 < entry["bytes_received"] - 5_120_000 < 500


def test_tls_runs_from_end_to_end_through_a_tunnel(sbx, job, internet):
    write(sbx.folder / "project", {"ca.pem": internet.certify("one.test", "two.test")})
    (internet.folder / "large").write_bytes(large := bytes(range(256)) * 20_000)
    url = f"https://one.test:{TLS_PORT}"
    script = f"""{CURL} --cacert ca.pem {url}/large | cksum
        {CURL} {url}/hello || echo untrusted $?
        {CURL} --cacert ca.pem https://two.test:{TLS_PORT}/hello || echo refused $?"""
    result = job(*ALLOW_ONE, script)
    expected = subprocess.check_output(["cksum"], input=large).decode()
    assert result["stdout"] == f"{expected}untrusted 60\nrefused 56\n"
    assert [each["line"] for each in internet.asked()] == ["GET /large HTTP/1.1"]
    recorded = sorted((each["host"], each["outcome"]) for each in attempts(sbx, result))
    assert recorded == [("one.test", "allowed")] * 2 + [("two.test", "refused")]
    assert max(each["bytes_received"] for each in attempts(sbx, result)) > len(large)


def test_a_tunnel_that_cannot_be_opened_says_why(job):
    result = job(*ALLOW_ONE, f"{CURL} https://one.test:9", status=56)
    assert "The proxy failed: one.test:9: cannot connect: Connection refused." in result["notes"]
    assert result["blocked"] == []


def test_uploads_arrive_whole_and_headers_are_written_anew(job, internet):
    script = f"""head -c 3000000 /dev/urandom >/tmp/sent
        for header in 'Host: two.test' 'Transfer-Encoding: chunked'; do
            {CURL} -H "$header" -U me:mine --data-binary @/tmp/sent one.test:{PORT} |
                cmp - /tmp/sent
        done"""
    job(*ALLOW_ONE, script)
    assert len(internet.asked()) == 2
    for request in internet.asked():
        assert request["line"] == "POST / HTTP/1.1"
        assert request["headers"]["Host"] == f"one.test:{PORT}"
        assert not [name for name in request["headers"] if name.startswith("Proxy")]


def test_the_allowlist_goes_by_name_and_then_by_address(job, internet):
    hosts = ["A.One.Test.", "one.test", "two.test", "inner.test", "loop.test", "both.test", PUBLIC]
    listed = ["*.one.test", "two.test:1", "inner.test", "loop.test", "both.test"]
    flags = [word for host in listed for word in ("--allow", host)]
    said = outcomes(job, hosts, "--network", "restricted", *flags)
    assert [host for host in hosts if said[host] == "greetings"] == ["A.One.Test.", "both.test"]
    assert said["two.test"].endswith(f"not on the allowlist; --allow two.test:{PORT} allows it")
    assert f"private address {PRIVATE}; --allow {PRIVATE}:{PORT}" in said["inner.test"]
    assert "loopback address 127.0.0.1" in said["loop.test"]
    assert {each["address"] for each in internet.asked()} == {PUBLIC}


def test_the_blocklist_lets_the_rest_through_and_private_addresses_if_listed(job):
    flags = ["--network", "blocklist", "--block", "two.test"]
    said = outcomes(job, ["one.test", "two.test", "inner.test", "absent.test"], *flags)
    assert said["one.test"] == "greetings" and "on the blocklist" in said["two.test"]
    assert "private" in said["inner.test"] and "cannot look up" in said["absent.test"]
    said = outcomes(job, ["one.test", "inner.test"], *flags, "--block", PUBLIC, "--allow", PRIVATE)
    assert "on the blocklist" in said["one.test"] and said["inner.test"] == "greetings"


def test_on_without_slirp_is_the_proxy_without_lists(job):
    said = outcomes(job, ["one.test", PRIVATE], "--network", "on", env={"SBX_ALLOW": PRIVATE})
    assert said["one.test"] == "greetings"
    assert f"--network blocklist --allow {PRIVATE}:{PORT}" in said[PRIVATE]


@pytest.mark.parametrize("allowed", ["one.test", f"localhost:{PORT}"])
def test_the_sandbox_keeps_its_own_loopback(sbx, job, allowed):
    program = f"""import http.server as h, subprocess, threading
server = h.HTTPServer(('127.0.0.1', {SECOND_PORT}), h.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run('{CURL} localhost:{SECOND_PORT}/file.txt', shell=True)"""
    result = job("--network", "allowlist", "--allow", allowed, f'python3 -c "{program}"')
    assert (result["stdout"], attempts(sbx, result)) == ("original\n", [])


def test_many_at_once(job):
    script = f"{CURL} -Z --parallel-immediate --parallel-max 100 'one.test:{PORT}/hello?[1-200]'"
    assert job(*ALLOW_ONE, script)["stdout"] == HELLO * 200


def test_a_silent_server_holds_no_connection_for_a_client_that_has_left(sbx, internet):
    """With TCP_LINGER2, the kernel forgets a closed socket at once instead of after a minute."""
    client = f"""import os, socket
def ask(path, tunnel):
    proxy = socket.create_connection(("127.0.0.1", os.environ["http_proxy"].split(":")[2]))
    if tunnel:
        proxy.sendall(b"CONNECT one.test:{PORT} HTTP/1.1\\r\\n\\r\\n")
        proxy.recv(100)
    origin = "" if tunnel else "http://one.test:{PORT}"
    proxy.sendall(f"GET {{origin}}{{path}} HTTP/1.1\\r\\n\\r\\n".encode())
    proxy.setsockopt(socket.IPPROTO_TCP, socket.TCP_LINGER2, -1)
    proxy.shutdown(socket.SHUT_WR)
    return proxy
for tunnel in False, True:
    print(ask("/hello", tunnel).makefile().read().split()[-1])
    ask("/silence", tunnel).close()
print("left", flush=True)
input()"""
    jobs = Jobs(sbx, {"client.py": client})
    with jobs.spawn(*ALLOW_ONE, "python3 client.py", prefix=internet.prefix) as command:
        assert [command.stdout.readline() for _ in "123"] == [HELLO.encode()] * 2 + [b"left\n"]
        made = sbx.json("status")
        wait_until(lambda: len(attempts(sbx, made)) == 4, "all four have ended")


UPSTREAM = f"http://me:p%40ss@127.0.0.1:{UPSTREAM_PORT}/"
BEHIND_A_PROXY = {"http_proxy": UPSTREAM, "HTTPS_PROXY": UPSTREAM, "no_proxy": "x, .one.test"}


def test_the_hosts_own_proxy_is_used_and_its_password_stays_outside(sbx, job, internet):
    script = f"""{CURL} outer.test/hello; {CURL} -p outer.test:443/hello
        {CURL} one.test:{PORT}/hello; ! {CURL} -f inner.test:{PORT}/hello; env >&2"""
    result = job("--network", "blocklist", script, env=BEHIND_A_PROXY)
    assert result["stdout"] == HELLO * 3
    assert [
        (each["port"], each["line"].removesuffix(" HTTP/1.1")) for each in internet.asked()
    ] == [
        (UPSTREAM_PORT, "GET http://outer.test/hello"),
        (UPSTREAM_PORT, "CONNECT outer.test:443"),
        (UPSTREAM_PORT, "GET /hello"),
        (PORT, "GET /hello"),
    ]
    password = base64.b64encode(b"me:p@ss").decode()
    sent = [each["headers"].get("Proxy-Authorization") for each in internet.asked()]
    assert sent == [f"Basic {password}"] * 2 + [None] * 2
    kept = json.dumps([result, sbx.audit(result["sandbox"])])
    assert "p%40ss" not in kept and password not in kept


def test_an_upstream_proxy_of_another_kind_is_not_gone_around(sbx):
    socks = {"ALL_PROXY": "socks5://me:hunter2@127.0.0.1:1"}
    message = sbx.error("create", *ALLOW_ONE, env=socks, status=125, code="unsupported")
    assert "ALL_PROXY" in message and "hunter2" not in message


def test_a_connection_carries_one_request_and_a_malformed_one_goes_nowhere(sbx, job, internet):
    get = "GET http://{}/hello HTTP/1.1\r\n{}\r\n".format
    requests = [get("outer.test", "") + get("two.test", ""), get("outer.test", "A: b\rC: d\r\n")]
    requests += [get("outer.test@two.test", ""), "GET /hello HTTP/1.1\r\n\r\n"]
    client = f"""import os, socket
for request in {requests!r}:
    proxy = socket.create_connection(("127.0.0.1", os.environ["http_proxy"].split(":")[2]))
    proxy.sendall(request.encode())
    print(proxy.makefile().read().split()[1])"""
    write(sbx.folder / "project", {"client.py": client})
    flags = ["--network", "allowlist", "--allow", "outer.test"]
    result = job(*flags, "python3 client.py", env=BEHIND_A_PROXY)
    assert result["stdout"].split() == ["200", "400", "400", "400"]
    assert [each["line"] for each in internet.asked()] == ["GET http://outer.test/hello HTTP/1.1"]


def test_a_refusal_is_told_to_the_commands_then_running_with_secrets_masked(sbx, internet):
    flags = [*ALLOW_ONE, "--secret", "TOKEN", "--", "sleep", "600"]
    made = sbx.json("create", *flags, prefix=internet.prefix, env={"TOKEN": "hunter2"})
    run = sbx("exec", f"{CURL} -p two.test:443; curl -so /dev/null $TOKEN.test", status=0)
    assert "sbx: Refused: two.test:443 is not on the allowlist; --allow two.test:443" in run.stderr
    assert sbx("exec", "true").stderr == ""
    assert attempts(sbx, made)[0]["commands"][0] == "sleep 600"
    status = sbx("status").stdout
    assert "blocked     two.test:443" in status and "***.test:80" in status
    assert "hunter2" not in status + run.stderr + json.dumps(sbx.audit(made["sandbox"]))


def test_the_firewall_on_linux(job, internet):
    result = job("--network", "firewall", f"{CURL} {PUBLIC}:{PORT}", status=7)
    assert [each["destination"] for each in result["blocked"]] == [f"{PUBLIC}:{PORT}"]
    assert "--network on" in result["notes"][0] and internet.asked() == []


def test_a_repository_can_only_tighten(sbx, job):
    project, unset = sbx.folder / "project", {"SBX_NETWORK": None}
    write(project, {".sbx.yaml": "network: blocklist\nblock: [two.test]\n"})
    assert job("true", env=unset)["network"] == "off"
    write(sbx.config.parent, {"config.yaml": "network: blocklist\nblock: [a.one.test]\n"})
    said = outcomes(job, ["one.test", "two.test", "a.one.test"], env=unset)
    assert ["on the blocklist" in line for line in said.values()] == [False, True, True]
    for key in "allow", "agent_ports":
        write(project, {".sbx.yaml": f"{key}: [1]\n"})
        assert job("true", env=unset, status=None)["error"]["code"] == "denied"


def test_an_agent_gets_the_users_lists_and_cannot_widen_them(sbx, connect, internet):
    write(sbx.config.parent, {"config.yaml": "network: allowlist\nallow: [one.test]\n"})
    agent = connect(env={"SBX_NETWORK": None}, prefix=internet.prefix)
    agent.refusal("create", "denied", network="blocklist")
    agent.refusal("create", "denied", allow=[PRIVATE])
    agent("create")
    result = agent("exec", command=f"{CURL} one.test:{PORT}/hello two.test:{PORT}/hello")
    assert result["stdout"].startswith(f"{HELLO}sbx: two.test:{PORT} is not on the allowlist")


@both_widths
def test_windows_programs_find_the_proxy(sbx, internet, bits):
    words = [program("fetch", bits), "--args", f"one.test {PORT}", *ALLOW_ONE]
    made = sbx.json("run", *words, "--keep", prefix=internet.prefix)
    assert made["process"]["stdout"].split() == ["greetings"] * 2
    assert sbx("exec", "--cmd", "echo %HTTPS_PROXY%").stdout.startswith("http://127.0.0.1:")
    sbx("stop")
    for entry in attempts(sbx, made):
        assert entry["process"] == words[0].name and words[0].name in entry["commands"][0]


def test_a_report_names_what_was_refused_and_a_spare_must_have_the_same_lists(sbx, internet):
    (spare,) = sbx.json("pool", "--size", "1", *ALLOW_ONE, prefix=internet.prefix)["spares"]
    try:
        words = [program("fetch"), "--args", f"one.test {PORT}", "--network", "allowlist"]
        result = sbx.json("run", *words, "--allow", "two.test", prefix=internet.prefix)
        assert result["sandbox"] != spare and internet.asked() == []
        assert result["blocked"][0] == {
            "kind": "connection",
            "destination": f"one.test:{PORT}",
            "count": 2,
        }
        assert f"allow one.test:{PORT} allows it" in Path(result["report_html"]).read_text()
        assert sbx.json("start", *ALLOW_ONE, prefix=internet.prefix)["sandbox"] == spare
    finally:
        sbx("pool", "--size", "0")
