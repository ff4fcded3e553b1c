"""Who may do what through `sbx serve`."""

import json
import re
from itertools import product

import jsonschema
import pytest

from harness import ROOT, wait_until
from hosts import need_control_groups
from remoting import channel
from serving import Api, Server

OPEN_TO_ANYONE = {"/healthz", "/readyz", "/metrics", "/v1/openapi.json", "/v1/tunnels/authorize"}
MAKE_SANDBOXES = {"/v1/sandboxes", "/v1/commands/create", "/v1/commands/start"}
OPEN_TO_ANYONE |= {"/", "/view", "/view/", "/view/{file}"}
NAME_THINGS = {"sandbox", "id", "tunnel", "from", "parent", "remove"}  # as arguments
MARK = "for-one-tenant-alone"
RISKY = "git", "push", "--force"


@pytest.fixture(scope="module")
def description(server):
    return server.stranger.ok("GET", "/v1/openapi.json")


@pytest.fixture(scope="module")
def routes(description):
    """With each action of the live view as a route of its own."""
    paths = dict(description["paths"])
    view = paths.pop("/v1/view/{action}")["post"]
    for action in re.findall(r'^    {"(\w+)",', (ROOT / "src/view/actions.c").read_text(), re.M):
        paths[f"/v1/view/{action}"] = {"post": {**view, "operationId": f"view_{action}"}}
    return [(method.upper(), path, paths[path][method]) for path in paths for method in paths[path]]


@pytest.fixture(scope="module")
def victim(server):
    """A tenant with one of each thing that a request can name."""
    api = server.client("victim")
    api.sandbox = api.create(name="precious", labels={"mark": MARK})
    path = f"/v1/sandboxes/{api.sandbox}"
    api.operation = api.perform(f"{path}/exec", command=f"echo {MARK} | tee note")["id"]
    assert api.perform(f"{path}/pull", guest_path="note")["state"] == "succeeded"
    assert api.perform(f"{path}/checkpoint", name=MARK)["state"] == "succeeded"
    tunnel = api.ok("POST", f"{path}/tunnels", {"container_port": 8000})["tunnel"]
    api.things = {
        "approvals": [api.exec(api.sandbox, *RISKY, MARK)["approval"]["id"]],
        "checkpoints": [MARK],
        "tunnels": [tunnel["id"]],
        "sandboxes": [api.sandbox, "precious"],
        "operations": [api.operation],
        "files": ["files/note"],
    }
    return api


def fill_in(path, things):
    """Every way to put the things into the path. A route that names a new kind fails here."""
    choices = [things[kind] for kind in re.findall(r"(\w+)/{\w+}", path)]
    assert len(choices) == path.count("{"), path
    return [re.sub(r"{\w+}", "{}", path).format(*chosen) for chosen in product(*choices)]


def arguments_of(route):
    content = route.get("requestBody", {}).get("content", {})
    return content.get("application/json", {}).get("schema", {}).get("properties", {})


def test_the_description_has_the_interface_and_fits_the_answers(server, description, routes):
    listed = {f"{method} {re.sub(r'{[^}]*}', '*', path)}" for method, path, _ in routes}
    assert listed >= {
        *("GET /healthz", "GET /readyz", "GET /metrics", "GET /v1/openapi.json"),
        *("POST /v1/sandboxes", "GET /v1/sandboxes", "GET /v1/sandboxes/*"),
        *("DELETE /v1/sandboxes/*", "POST /v1/sandboxes/*/exec", "GET /v1/operations/*"),
        *("POST /v1/sandboxes/*/tunnels", "DELETE /v1/sandboxes/*/tunnels/*", "POST /mcp"),
    }
    assert len({route["operationId"] for *_, route in routes}) == len(routes)

    def check(value, holder):
        schema = holder["content"]["application/json"]["schema"]
        jsonschema.validate(value, {**schema, "components": description["components"]})

    def ask(method, path, name=None, body=None):
        route = description["paths"][path][method.lower()]
        if body:
            check(body, route["requestBody"])
        answer = server.client().request(method, path.format(id=name), body)
        responses = route["responses"]
        error = description["components"]["responses"]["Error"]
        usual = responses.get(str(answer.status)) or responses.get("2XX")
        check(answer.body, usual if answer.status < 300 else error)
        return answer.body

    ask("GET", "/healthz")
    created = ask("POST", "/v1/sandboxes", body={"spec": {"env": {"A": "b"}, "name": "shape"}})
    ask("POST", "/v1/sandboxes/{id}/exec", "shape", {"argv": ["false"], "timeout": 60})
    ask("GET", "/v1/operations/{id}", created["operation"]["id"])
    ask("GET", "/v1/sandboxes")
    server.client().finish(ask("DELETE", "/v1/sandboxes/{id}", "shape"))
    assert ask("GET", "/v1/sandboxes/{id}", "shape")["sandbox"]["state"] == "stopped"
    assert ask("GET", "/v1/sandboxes/{id}", "absent")["code"] == "not_found"


def test_every_route_needs_a_token(server, routes, victim):
    for method, path, route in routes:
        if route.get("security") == []:
            assert path in OPEN_TO_ANYONE and method == "GET"
            assert victim.sandbox not in str(server.stranger.request(method, path).body)
            continue
        for caller in server.stranger, Api(server, victim.token[:-1]):
            caller.refusal(401, "unauthorized", method, fill_in(path, victim.things)[0])


class Intruder(Api):
    """Whatever it asks, it must learn nothing of the victim but what it has said itself."""

    def __init__(self, server, victim):
        super().__init__(server, server.token("intruder"))
        self.secrets = [MARK, "victim", victim.sandbox, victim.operation]

    def attempt(self, method, path, body=None, headers=None):
        """The status, and the answer or its operation."""
        status, _, shown = self.request(method, path, body, headers)
        if status == 202 and shown:
            shown = self.finish(shown)
        for secret in self.secrets:
            assert secret not in str(shown) or secret in f"{path} {body}", (method, path, body)
        return status, shown


@pytest.fixture
def intruder(server, victim):
    """Afterwards, checks that nothing has happened to the victim."""

    def state():
        files = [file for file in server.home("victim").rglob("*.json*") if file.is_file()]
        return {file: file.read_bytes() for file in files}, victim.inspect("precious")["state"]

    before = state()
    yield Intruder(server, victim)
    assert state() == before


@pytest.fixture(scope="module")
def guarded(routes):
    return [(method, path, route) for method, path, route in routes if route.get("security") != []]


def test_no_path_crosses_tenants(guarded, victim, intruder):
    """The answer is the one for a thing that never was."""
    absent = dict.fromkeys(victim.things, ["absent"])
    assert sum("{" in path for _, path, _ in guarded) > 20
    for method, path, _ in guarded:
        for named in fill_in(path, victim.things):
            intruder.refusal(403, "denied", method, f"{named}?tenant=victim")
            if "{" in path:
                expected, _ = intruder.attempt(method, fill_in(path, absent)[0])
                assert intruder.attempt(method, named)[0] == expected in (403, 404), (method, named)


def test_naming_nothing_crosses_no_tenants(guarded, victim, intruder):
    """That may mean the only sandbox, or all."""
    assert intruder.perform("/v1/sandboxes/-/checkpoint", list=True)["result"]["checkpoints"] == []
    for method, path, _ in guarded:
        if path not in MAKE_SANDBOXES:
            intruder.attempt(method, fill_in(path, {**victim.things, "sandboxes": ["-"]})[0])


def test_no_argument_crosses_tenants(server, guarded, victim, intruder):
    own = {**victim.things, "sandboxes": [intruder.create()]}
    names = [name for kind in victim.things.values() for name in kind]
    tried = set()
    for method, path, route in guarded:
        for key in (
            {"sandbox", *arguments_of(route)} & NAME_THINGS if "202" in route["responses"] else ()
        ):
            for name in names:
                status, shown = intruder.attempt(method, fill_in(path, own)[0], {key: name})
                assert status >= 400 or shown["state"] == "failed", (path, key, name)
            tried.add(key)
    assert tried == NAME_THINGS
    intruder.refusal(403, "denied", "POST", "/v1/sandboxes", {"spec": {"tenant": "victim"}})
    assert intruder.perform("/v1/commands/create", tenant="victim")["error"]["code"] == "denied"
    assert intruder.exec(own["sandboxes"][0], "ls", str(server.home("victim")))["exit_code"] != 0


def test_no_tool_crosses_tenants(victim, intruder):
    def send(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = intruder.request("POST", "/mcp", message, headers)
        assert answer.status == 200 and MARK not in str(answer.body)
        return answer

    def result(answer):
        events = answer.body if isinstance(answer.body, bytes) else None
        message = json.loads(events.rpartition(b"data:")[2]) if events else answer.body
        return message["result"]

    headers = {"Accept": "application/json, text/event-stream"}
    client = {"name": "test", "version": "1"}
    opened = send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    headers["Mcp-Session-Id"] = opened.headers["Mcp-Session-Id"]
    tools = result(send("tools/list"))["tools"]
    names = [tool["name"] for tool in tools if "sandbox" in tool["inputSchema"]["properties"]]
    assert {"sandbox_inspect", "sandbox_delete"} < {*names}
    for name, sandbox in product(names, victim.things["sandboxes"]):
        assert result(send("tools/call", name=name, arguments={"sandbox": sandbox}))["isError"]


def test_names_and_idempotency_keys_are_each_tenants_own(server):
    order = "POST", "/v1/sandboxes", {"spec": {"name": "same"}}, {"Idempotency-Key": "same"}
    callers = [server.client(tenant) for tenant in ("Case", "case")]
    created = [api.finish(api.ok(*order))["sandbox"] for api in callers]
    assert [api.inspect("same")["id"] for api in callers] == created and len({*created}) == 2


def test_an_admin_sees_and_reaches_all(server, victim):
    admin = server.client("ops", admin=True)
    made = admin.create(tenant="third")
    assert server.client("third").inspect(made)["tenant"] == "third"

    def listed(query=""):
        return {each["id"] for each in admin.ok("GET", f"/v1/sandboxes{query}")["sandboxes"]}

    assert listed() >= {made, victim.sandbox} and listed("?tenant=third") == {made}
    assert admin.exec(victim.sandbox, "cat", "note")["stdout"] == f"{MARK}\n"
    assert MARK in json.dumps(admin.ok("GET", f"/v1/operations/{victim.operation}"))
    assert server.client("ops").ok("GET", "/v1/sandboxes")["sandboxes"] == []


def test_only_an_admin_approves(server):
    member, admin = server.client("asker"), server.client("ops", admin=True)
    sandbox = member.create()
    assert member.exec(sandbox, *RISKY)["exit_code"] == 126
    (approval,) = member.perform("/v1/commands/approvals")["result"]["approvals"]
    listing = admin.perform("/v1/commands/approvals")
    assert {**approval, "tenant": "asker"} in listing["result"]["approvals"]
    server.client("ops").refusal(404, "not_found", "GET", f"/v1/operations/{listing['id']}")

    member.refusal(403, "denied", "POST", "/v1/commands/approve", {"id": approval["id"]})
    assert member.exec(sandbox, *RISKY)["exit_code"] == 126
    assert admin.perform("/v1/commands/approve", id=approval["id"])["state"] == "succeeded"
    approver = admin.ok("GET", "/v1/whoami")["token_id"]
    assert member.exec(sandbox, *RISKY)["approval"]["by"] == f"admin {approver}"
    assert admin.perform("/v1/commands/deny", id="0" * 8)["error"]["code"] == "not_found"


def test_tokens_are_made_listed_and_revoked_while_it_runs(server):
    sbx = server.sbx
    made = json.loads(sbx("token", "create", "--tenant", "brief", "--name", "ci", "--json").stdout)
    api = Api(server, made["token"])
    assert api.ok("GET", "/v1/whoami")["tenant"] == "brief"
    listing = sbx("token", "list").stdout
    assert re.search(rf"{made['id']} +brief +member .* ci", listing) and api.token not in listing
    sbx("token", "revoke", made["id"])
    assert "revoked" in api.refusal(401, "unauthorized", "GET", "/v1/whoami")
    sbx("token", "revoke", "tok-0", status=1)
    assert "cannot name a tenant" in sbx("token", "create", "--tenant", "../x", status=2).stderr


@pytest.mark.parametrize("admin", [False, True])
def test_a_caller_reaches_no_path_secret_or_privilege_of_the_server(server, admin):
    api = server.client(admin=admin)
    folder = str(server.sbx.folder)
    for spec in [
        *({key: [folder]} for key in ("ro", "rw", "deny", "inject")),
        {"workspace": folder},
        {"workspace_mode": "direct"},
        {"image": f"oci:{folder}"},
        {"secret": ["SBX_HOME"]},
        {"mirror_env": "full"},
        {"network": "on"},
        {"publish": [8080]},
    ]:
        api.refusal(403, "denied", "POST", "/v1/sandboxes?wait=60", {"spec": spec})
    for name in "push", "apply":
        api.refusal(404, "not_found", "POST", f"/v1/sandboxes/-/{name}")
    for name in "job", "run", "gc", "token/create", "serve", "mcp/install":
        api.refusal(404, "not_found", "POST", f"/v1/commands/{name}")


def test_no_answer_says_where_the_server_keeps_its_state(server):
    api = server.client("curious")
    sandbox = api.create()
    path, home = f"/v1/sandboxes/{sandbox}", server.home("curious")
    assert api.inspect(sandbox)["folder"] == f"server:{home.name}/runs/{sandbox}"
    call = {"name": "sandbox_inspect", "arguments": {}}
    with channel(api, f"{path}/channel") as ask:
        answers = [ask("attach"), ask("status")]
    answers += [
        api.exec(sandbox, "sh", "-c", "seq 100000 | tee long"),
        api.perform(f"{path}/pull", guest_path="long"),
        api.ok("GET", "/v1/sandboxes"),
        api.ok("POST", "/v1/view/sandbox", {"sandbox": sandbox}),
        api.ok("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}),
    ]
    assert str(server.sbx.home) not in str(api.ok("GET", f"{path}/audit"))
    assert api.exec(sandbox, "echo", str(home))["stdout"] == f"{home}\n"
    for answer in *answers, api.delete(sandbox):
        assert f"server:{home.name}" in str(answer) and str(server.sbx.home) not in str(answer)


def test_the_operators_own_presets_hand_out_no_secret(sbx):
    sbx.config.parent.mkdir(parents=True)
    sbx.config.write_text("default_presets: [mine]\npresets:\n  mine:\n    secret: [KEY]\n")
    with Server(sbx, env={"KEY": "the-operators-own"}) as server:
        assert "secrets" in server.client().refusal(403, "denied", "POST", "/v1/sandboxes")


def test_with_the_network_on_the_only_way_out_is_the_proxy(sbx):
    """The proxy connects to public addresses alone; its own tests show that."""
    with Server(sbx, env={"SBX_NETWORK": "on"}) as server:
        api = server.client()
        sandbox = api.create()
        shown = api.inspect(sandbox)
        assert (shown["network"], shown["address"]) == ("on", None)
        assert "127.0.0.1" in api.exec(sandbox, "printenv", "HTTPS_PROXY")["stdout"]


def test_host_and_origin_are_checked(sbx):
    with Server(sbx, "--host", "sbx.example.test") as server:
        api = server.client()
        for host in "localhost", "SBX.example.test", f"[::1]:{server.port}":
            api.ok("GET", "/v1/whoami", None, {"Host": host, "Origin": f"https://{host}"})
        assert "--host" in api.refusal(403, "denied", "GET", "/healthz", None, {"Host": "a.test"})
        for origin in "null", "http://a.test", "http://127.0.0.1:1", "http://app.sbx.example.test":
            api.refusal(403, "denied", "POST", "/v1/sandboxes", {}, {"Origin": origin})


def test_quotas_count_what_is_live_by_any_route(sbx):
    with Server(sbx, "--tenant-sandboxes", 2, "--max-sandboxes", 3) as server:
        first, second = server.client("first"), server.client("second")
        order = "POST", "/v1/sandboxes", {}, {"Idempotency-Key": "again"}
        sandboxes = [first.create(), first.create()]
        assert "tenant's quota is 2" in first.refusal(503, "no_capacity", *order)
        assert first.perform("/v1/commands/create")["error"]["code"] == "no_capacity"
        second.create()
        assert "server's quota is 3" in second.refusal(503, "no_capacity", *order)
        sbx("stop", "--sandbox", sandboxes[0], env={"SBX_HOME": server.home("first")})
        assert first.finish(first.ok(*order))["state"] == "succeeded"


def test_a_fork_that_is_refused_ends_no_process_of_its_parent(sbx):
    with Server(sbx, "--tenant-sandboxes", 2) as server:
        api = server.client()
        parent = api.create(command=["sleep", "600"])
        fork = f"/v1/sandboxes/{parent}/fork"
        assert api.perform(fork, count=2)["error"]["code"] == "no_capacity"
        assert api.perform(fork, ttl="2d")["error"]["code"] == "denied"
        assert "sleep" in api.exec(parent, "sh", "-c", "cat /proc/*/comm")["stdout"]
        assert api.perform(fork)["state"] == "succeeded"


def test_a_quota_of_memory_needs_limits_and_adds_them_up(sbx):
    need_control_groups(sbx)
    with Server(sbx, "--tenant-memory-mib", 300) as server:
        api = server.client()
        assert "memory_mib" in api.refusal(400, "invalid_request", "POST", "/v1/sandboxes")
        api.create(memory_mib=200)
        order = {"spec": {"memory_mib": 101}}
        assert "200 are in use" in api.refusal(503, "no_capacity", "POST", "/v1/sandboxes", order)


def test_a_tenant_that_asks_too_fast_slows_only_itself(sbx):
    with Server(sbx, "--tenant-rate", 2) as server:
        eager, calm = server.client("eager"), server.client("calm")
        answers = (eager.request("GET", "/v1/whoami") for _ in range(100))
        refused = next(answer for answer in answers if answer.status != 200)
        assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
        calm.ok("GET", "/v1/whoami")
        wait_until(lambda: eager.request("GET", "/v1/whoami").status == 200, "it may ask again")
