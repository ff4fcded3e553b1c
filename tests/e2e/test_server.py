"""The API of `sbx serve`."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from harness import wait_until


@pytest.fixture
def api(server):
    return server.client()


@pytest.fixture(scope="module")
def sandbox(server):
    return server.client().create(name="shared")


def test_create_exec_fail_tunnel_and_delete(server, api):
    spec = {"env": {"LEVEL": "3"}, "labels": {"team": "web"}, "ttl_seconds": 600, "tenant": "acme"}
    created = api.ok("POST", "/v1/sandboxes", {"spec": spec})
    sandbox = created["sandbox"]["id"]
    assert api.finish(created)["state"] == "succeeded"
    shown = api.inspect(sandbox)
    assert (shown["state"], shown["tenant"], shown["isolation"]) == ("running", "acme", "container")
    assert shown["policy"]["labels"] == {"team": "web"} and shown["guest"]["healthy"]
    assert sandbox in [each["id"] for each in api.ok("GET", "/v1/sandboxes")["sandboxes"]]

    path = f"/v1/sandboxes/{sandbox}/exec"
    passed = api.perform(path, argv=["sh", "-c", r"printf '%s\0é' $LEVEL"])
    assert (passed["state"], passed["result"]["stdout"]) == ("succeeded", "3\0é")
    failed = api.perform(path, command="echo oops >&2; exit 7")
    assert (failed["state"], failed["error"]) == ("failed", None)
    assert (failed["result"]["exit_code"], failed["result"]["stderr"]) == (7, "oops\n")
    assert api.ok("GET", f"/v1/operations/{failed['id']}")["operation"] == failed

    api.exec(sandbox, "sh", "-c", "echo hello > page")
    web = ["python3", "-m", "http.server", "--bind", "127.0.0.1", "8000"]
    serving = api.ok("POST", f"{path}?wait=0", {"argv": web})
    tunnel = api.ok("POST", f"/v1/sandboxes/{sandbox}/tunnels", {"container_port": 8000})["tunnel"]

    def visit():
        host = urlsplit(tunnel["public_url"]).netloc
        return server.stranger.request("GET", "/page", None, {"Host": host})

    wait_until(lambda: visit().body == b"hello\n", "the tunnel gives the page")

    assert api.delete(sandbox)["state"] == "succeeded"
    assert visit().status == 404 and api.finish(serving)["state"] == "failed"
    record = api.inspect(sandbox)
    assert (record["state"], record["reason"]) == ("stopped", "it was stopped")
    assert sandbox not in [each["id"] for each in api.ok("GET", "/v1/sandboxes")["sandboxes"]]
    assert record in api.ok("GET", "/v1/sandboxes?all=true")["sandboxes"]
    assert "has ended" in api.refusal(404, "not_found", "POST", path, {"argv": ["true"]})


def test_a_desktop_sandbox_gives_its_screenshot_and_takes_a_tunnel(api):
    sandbox = api.create(backend="wine")
    assert api.exec(sandbox, "cmd", "/c", "exit 3")["exit_code"] == 3
    (path,) = api.perform(f"/v1/sandboxes/{sandbox}/shot")["result"]["screenshots"]
    picture = api.ok("GET", f"/v1/sandboxes/{sandbox}/files/{path.rpartition('/out/')[2]}")
    assert picture.startswith(b"\x89PNG")
    tunnel = api.ok("POST", f"/v1/sandboxes/{sandbox}/tunnels", {"container_port": 80})["tunnel"]
    visited = api.server.stranger.request("GET", "/", None, {"Host": tunnel["hostname"]})
    assert "nothing listens on port 80" in visited.body["message"]
    api.delete(sandbox)


def test_a_sandbox_can_be_used_as_soon_as_it_has_an_id(api):
    spec = {"command": ["sleep", "600"]}
    sandbox = api.ok("POST", "/v1/sandboxes?wait=0", {"spec": spec})["sandbox"]["id"]
    assert "sleep" in api.exec(sandbox, "sh", "-c", "cat /proc/[0-9]*/comm")["stdout"]
    api.delete(sandbox)


def test_an_operation_is_polled_awaited_and_cancelled(api, sandbox):
    def start(line):
        answer = api.ok("POST", "/v1/sandboxes/shared/exec?wait=0", {"command": line})
        assert answer["operation"]["state"] in ("pending", "running")
        return answer

    api.exec(sandbox, "mkfifo", "/tmp/gate")
    waiting = start("cat /tmp/gate")
    path = f"/v1/operations/{waiting['operation']['id']}"
    assert api.ok("GET", f"{path}?wait=0.05")["operation"]["result"] is None
    api.exec(sandbox, "sh", "-c", "echo go > /tmp/gate")
    assert api.finish(waiting)["result"]["stdout"] == "go\n"

    endless = start("sleep 600")["operation"]["id"]
    assert api.finish(api.ok("DELETE", f"/v1/operations/{endless}"))["error"]["code"] == "cancelled"


def test_a_request_with_an_idempotency_key_is_performed_once(api):
    def thrice(*request, key):
        with ThreadPoolExecutor(3) as pool:
            answers = list(pool.map(lambda _: api.ok(*request, {"Idempotency-Key": key}), range(3)))
        assert len({answer["operation"]["id"] for answer in answers}) == 1
        return api.finish(answers[0])

    sandbox = thrice("POST", "/v1/sandboxes", {"spec": {}}, key="make")["sandbox"]
    path = f"/v1/sandboxes/{sandbox}"
    thrice("POST", f"{path}/exec", {"command": "echo once >> count"}, key="count")
    assert api.exec(sandbox, "cat", "count")["stdout"] == "once\n"
    other = {"command": "true"}
    api.refusal(409, "conflict", "POST", f"{path}/exec", other, {"Idempotency-Key": "count"})
    deleted = thrice("DELETE", path, None, key="end")
    assert deleted["state"] == "succeeded" and thrice("DELETE", path, None, key="end") == deleted


def test_an_expired_sandbox_leaves_its_record(api):
    sandbox = api.create(ttl="300ms", sensitivity="internal")
    wait_until(lambda: api.inspect(sandbox)["state"] == "stopped", "it has expired")
    record = api.inspect(sandbox)
    assert (record["reason"], record["sensitivity"]) == ("its time to live ran out", "internal")


def test_every_sandbox_has_an_end(api, sandbox):
    assert api.inspect(sandbox)["expires_at"]
    assert "at most" in api.refusal(403, "denied", "POST", "/v1/sandboxes", {"spec": {"ttl": "2d"}})


def test_files_and_long_output_can_be_downloaded(api, sandbox):
    files = f"/v1/sandboxes/{sandbox}/files"
    result = api.exec(sandbox, "sh", "-c", "echo '<p>' > 'a b.html'; seq 100000")
    assert result["truncated"]
    whole = api.ok("GET", f"{files}/{result['stdout_file'].rpartition('/out/')[2]}")
    assert whole.split() == [b"%d" % number for number in range(1, 100001)]

    api.perform(f"/v1/sandboxes/{sandbox}/pull", guest_path="a b.html")
    answer = api.request("GET", f"{files}/files/a%20b.html")
    assert (answer.body, answer.headers["Content-Type"]) == (b"<p>\n", "application/octet-stream")
    for path in "../audit.jsonl", "%2e%2e%2faudit.jsonl", "files/../../sandbox.json", "files":
        api.refusal(404, "not_found", "GET", f"{files}/{path}")


def test_the_isolation_table_and_placement_apply(api, sandbox):
    for spec, words in [
        ({"isolation": "microvm"}, "virtual machine"),
        ({"untrusted_repo": True, "network": "open_egress"}, "untrusted_repo open_network"),
        ({"required_labels": {"gpu": "yes"}}, "gpu=yes"),
    ]:
        assert words in api.refusal(503, "no_capacity", "POST", "/v1/sandboxes", {"spec": spec})
    api.refusal(409, "conflict", "POST", "/v1/sandboxes?wait=60", {"spec": {"name": "shared"}})
    assert api.inspect("shared")["id"] == sandbox


def test_health_readiness_and_metrics_need_no_token(server, api, sandbox):
    health = server.stranger.ok("GET", "/healthz")
    assert f"sbx {health['version']}\n" == server.sbx("--version").stdout
    assert health["store"] == "ok" and server.stranger.ok("GET", "/readyz") == {"status": "ready"}

    def metrics():
        text = server.stranger.ok("GET", "/metrics").decode()
        assert "acme" not in text and sandbox not in text
        lines = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
        families = re.findall(r"^# TYPE (\w+) (?:counter|gauge|histogram)$", text, re.M)
        assert all(re.sub(r"(_bucket|_sum|_count)?({.*})?$", "", n) in families for n, _ in lines)
        return {name: float(value) for name, value in lines}

    before = metrics()
    api.exec(sandbox, "false")
    after = metrics()
    failures = 'sbx_operations_total{kind="exec",state="failed"}'
    assert after[failures] == before.get(failures, 0) + 1
    assert after['sbx_sandboxes{backend="linux"}'] == len(
        api.ok("GET", "/v1/sandboxes")["sandboxes"]
    )
    histogram = 'sbx_operation_duration_seconds_%s{kind="exec"%s}'
    assert after[histogram % ("bucket", ',le="+Inf"')] == after[histogram % ("count", "")]


def test_requests_are_logged_and_no_secret_is_kept(server, api):
    sandbox = api.create(env={"KEY": "first-secret"})
    body = {"argv": ["true"], "env": {"KEY": "second-secret"}}
    path = f"/v1/sandboxes/{sandbox}/exec"
    answer = api.request("POST", f"{path}?x=third-secret", body, {"Idempotency-Key": "logged"})

    def logged():
        return [e for e in server.log() if e.get("request_id") == answer.headers["X-Request-Id"]]

    (entry,) = wait_until(logged, "the request is logged")
    assert (entry["path"], entry["status"], entry["tenant"]) == (path, 202, "acme")
    assert entry["token"] == api.ok("GET", "/v1/whoami")["token_id"]
    api.delete(sandbox)
    for file in [server.log_file, *server.sbx.home.glob("server/server.db*")]:
        assert b"-secret" not in file.read_bytes() and api.token.encode() not in file.read_bytes()
