"""MCP over Streamable HTTP, at a real server's /mcp."""

import itertools
import json
import re
import subprocess
from contextlib import closing
from fnmatch import fnmatch
from http.client import HTTPConnection

import pytest

from harness import FOREIGN, PATIENCE, ROOT, descendants, wait_until
from mcp_client import HANDSHAKE, META, STATELESS, Answer, both_generations, node
from serving import Server

OFFERS = {"roots": {}, "elicitation": {}}  # of which a server may use neither


class Caller:
    def __init__(self, api, version):
        self.api, self.version, self.ids = api, version, itertools.count(1)
        self.headers = {"Accept": "application/json, text/event-stream"}
        if version == HANDSHAKE:
            opened = self.post("initialize", protocolVersion=version, capabilities=OFFERS)
            self.headers["Mcp-Session-Id"] = opened.headers["Mcp-Session-Id"]
        self.headers["MCP-Protocol-Version"] = version

    def wrap(self, method, params):
        headers = {**self.headers, "Mcp-Method": method, "Mcp-Name": params.get("name", "")}
        if self.version == STATELESS:
            meta = {f"{META}protocolVersion": STATELESS, f"{META}clientCapabilities": OFFERS}
            params = {**params, "_meta": {**meta, **params.get("_meta", {})}}
        return {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}, headers

    def post(self, method, **params):
        return self.api.request("POST", "/mcp", *self.wrap(method, params))

    def __call__(self, tool, **arguments):
        body = self.post("tools/call", name=f"sandbox_{tool}", arguments=arguments).body
        if isinstance(body, bytes):
            body = json.loads(re.findall(rb"^data: (.*)", body, re.M)[-1])
        return Answer(body["result"])


def is_running(words):
    return any(line.strip() == words for line in descendants().values())


@pytest.mark.parametrize("generation", ["handshake", "stateless"])
def test_the_official_clients_work_in_a_sandbox(server, generation):
    api = server.client(generation)
    seen = node("drive_http.js", generation, env=api.env)
    ran = seen["exec"]["structuredContent"]
    assert (ran["stdout"], ran["exit_code"], seen["exec"]["isError"]) == ("hi\n", 3, True)
    assert seen["tunnel"]["structuredContent"]["public_url"].endswith(f".localhost:{server.port}")
    assert "greet" in seen["prompt"]["messages"][0]["content"]["text"]
    assert "sandbox_wait" in seen["resource"]["contents"][0]["text"]
    record = api.inspect(seen["create"]["structuredContent"]["sandbox"])
    assert record["tenant"] == generation and record["state"] != "running"


@both_generations
def test_a_client_has_a_remote_callers_rights_even_with_an_admins_token(server, version):
    caller = Caller(server.client("operators", admin=True), version)
    tools = {tool["name"]: tool for tool in caller.post("tools/list").body["result"]["tools"]}
    assert not {"sandbox_copy_in", "sandbox_apply", "sandbox_deps", "sandbox_approve"} & set(tools)
    offered = tools["sandbox_create"]["inputSchema"]["properties"]
    assert "exposures" in offered and not {"workspace", "publish"} & set(offered)
    for arguments in {"workspace": str(server.sbx.folder)}, {"publish": [80]}, {"ro": ["/usr"]}:
        assert caller("create", **arguments)["error"]["code"] == "denied"
    assert caller.post("tools/call", name="sandbox_copy_in").body["error"]["code"] == -32602
    health = caller("health")
    assert "linux" in health["usable"] and str(server.sbx.folder) not in str(health["checks"])
    caller("create")
    assert caller("exec", command="git push --force")["ending"] == "refused"


@both_generations
def test_tenants_share_no_sandbox_operation_or_session(server, version):
    ours, theirs = (Caller(server.client(tenant), version) for tenant in ("acme", "globex"))
    sandbox = ours("create")["sandbox"]
    operation = ours("exec", argv=["echo", "ours"], wait=False)["operation"]
    assert theirs("list")["sandboxes"] == []
    assert theirs("exec", sandbox=sandbox, argv=["true"])["error"]["code"] == "not_found"
    assert theirs("wait", operation=operation)["error"]["code"] == "not_found"
    assert ours("wait", operation=operation)["result"]["stdout"] == "ours\n"
    if version == HANDSHAKE:
        theirs.headers = ours.headers
        assert theirs.post("ping").status == 404
        assert theirs.api.request("DELETE", "/mcp", headers=ours.headers).status == 404
        assert ours.api.request("DELETE", "/mcp", headers=ours.headers).status == 204
    assert ours.api.inspect(sandbox)["state"] == "running"
    ours.api.delete(sandbox)


@both_generations
def test_a_long_call_streams_its_progress_and_can_be_cancelled(server, version):
    caller = Caller(server.client(), version)
    sandbox = caller("create")["sandbox"]
    call = {"name": "sandbox_exec", "arguments": {"argv": ["sleep", "7171"]}}
    message, headers = caller.wrap("tools/call", {**call, "_meta": {"progressToken": "t"}})
    headers["Authorization"] = f"Bearer {caller.api.token}"
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as connection:
        connection.request("POST", "/mcp", json.dumps(message), headers)
        with connection.getresponse() as stream:
            assert stream.headers.get_content_type() == "text/event-stream"
            event = next(line for line in stream if line.startswith(b"data: "))
            assert json.loads(event[6:])["params"]["progressToken"] == "t"
            wait_until(lambda: is_running("sleep 7171"), "it runs")
            if version == HANDSHAKE:
                note = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
                note["params"] = {"requestId": message["id"]}
                assert caller.api.request("POST", "/mcp", note, caller.headers).status == 202
                assert b'"result"' not in stream.read()
    wait_until(lambda: not is_running("sleep 7171"), "it has been cancelled", 20)
    caller.api.delete(sandbox)


def test_operations_are_true_after_a_kill(sbx):
    with Server(sbx) as server:
        api = server.client()
        caller = Caller(api, STATELESS)
        created = caller("create")
        running = caller("exec", argv=["sleep", "7272"], wait=False)["operation"]
        wait_until(lambda: is_running("sleep 7272"), "it runs")
        server.kill()
        server.start()

        done = caller("wait", operation=created["operation"])
        assert (done["state"], done["result"]["sandbox"]) == ("succeeded", created["sandbox"])
        assert "runs no longer" in caller("wait", operation=running)["error"]["message"]
        stored = api.ok("GET", f"/v1/operations/{running}")["operation"]
        assert (stored["state"], stored["sandbox"]) == ("failed", created["sandbox"])

        first, second = (
            caller("exec", argv=["sleep", "7373"], wait=False)["operation"] for _ in range(2)
        )
        assert api.finish(api.ok("DELETE", f"/v1/operations/{first}"))["state"] == "failed"
        later = Caller(api, HANDSHAKE)
        assert later("wait", operation=second, timeout=0.01)["state"] == "running"
        assert later("operation", operation=second, cancel=True)["error"]["code"] == "cancelled"


def test_old_sessions_make_room_for_new_ones(server):
    api = server.client("restless")
    first, second, *_ = [Caller(api, HANDSHAKE) for _ in range(64)]
    assert first.post("ping").status == 200
    Caller(api, HANDSHAKE)
    assert (first.post("ping").status, second.post("ping").status) == (200, 404)


@pytest.mark.parametrize(
    "body, status",
    [(b"", 400), (b"{", 400), (b"[{}]", 400), (b"[" * 10_000, 400), (b" " * (4 << 20 | 1), 413)],
    ids=["empty", "cut", "batch", "deep", "huge"],
)
def test_a_bad_message_is_refused(server, body, status):
    answer = server.client().request("POST", "/mcp", body)
    assert (answer.status, answer.body["jsonrpc"]) == (status, "2.0") and "error" in answer.body


def test_it_needs_a_token_and_has_no_stream_of_its_own(server):
    server.stranger.refusal(401, "unauthorized", "POST", "/mcp", {})
    assert server.client().request("GET", "/mcp").status == 405


def documented(heading):
    """The names in the table of docs/mcp.md that has this heading, by its first column."""
    table = (ROOT / "docs/mcp.md").read_text().split(f"| {heading} | Scenarios |")[1]
    rows = [row.split("|") for row in table.split("\n\n")[0].strip().splitlines()[1:]]
    return {row[1].strip(): re.findall(r"`(.*?)`", row[2]) for row in rows}


@both_generations
def test_the_conformance_suite_passes_but_for_what_the_docs_say_does_not_apply(
    server, version, tmp_path
):
    suite = FOREIGN / "conformance"
    command = [suite / "bin/node", "--require", ROOT / "tests/mcp/with_token.js"]
    command += [suite / "suite/node_modules/.bin/conformance", "server", "-o", tmp_path]
    command += ["--url", f"{server.url}/mcp", "--requirements", version]
    env = server.client("conformance").env
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, timeout=PATIENCE)

    excused = sum(documented("Why not").values(), [])
    passed = set()
    for path in tmp_path.glob("*/checks.json"):
        scenario = re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]
        checks = json.loads(path.read_text())
        if any(fnmatch(scenario, pattern) for pattern in excused):
            checks = [check for check in checks if check["id"] == "wire-schema-valid"]
        elif any(check["status"] == "SUCCESS" for check in checks):
            passed.add(scenario)
        faults = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
        assert [check for check in faults if check["id"] not in excused] == [], scenario
    claimed = documented("Revision")
    assert passed == {*claimed["Both"], *claimed[version]}
