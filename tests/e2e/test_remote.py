"""The command line and the MCP server, working through a server."""

import json
import os
import signal
import stat

import pytest

from apps import IMITATION, folder_of, installer_of
from harness import HELLO, wait_until
from mcp_client import connections
from projects import new_project, on_host
from remoting import channel, client_at
from serving import Server


@pytest.fixture
def client(server, tmp_path):
    """Each has a tenant of its own, which must be left with no sandbox."""
    tenant = f"t{os.urandom(4).hex()}"
    client = client_at(tmp_path, server.client(tenant).env)
    client.tenant, client.api = tenant, server.client(tenant)
    yield client
    client("stop", "--all", env={**client.api.env, "XDG_CONFIG_HOME": "/nonexistent"})
    assert not list(server.sbx.home.glob(f"server/tenant-{tenant}-*/live/*"))
    assert not list(client.home.glob("live/*")), "it ran a sandbox of its own"
    assert [finding.read_text() for finding in tmp_path.glob("finding.*")] == []


def configure(client, text):
    client.config.parent.mkdir(parents=True, exist_ok=True)
    client.config.write_text(text)


def on_server(server, client):
    """All that the server has stored for the client's tenant."""
    files = [path for path in server.home(client.tenant).rglob("*.json*") if path.is_file()]
    return "".join(path.read_text() for path in [*files, server.log_file])


def test_a_job_carries_its_folder_there_and_its_changes_back(server, client):
    project = new_project(client, {"a.txt": "one\n", "gone": "", ".env": "KEY=1\n"})
    script = "cat; ls -A >&2; echo two >> a.txt; rm gone; echo new > b.txt; exit 3"
    words = ["job", "--preset", "node-dev", "--", "sh", "-c", script]
    run = client(*words, cwd=project, stdin=b"input\n", status=3)
    assert run.stdout == "input\n" and run.stderr.startswith("a.txt\ngone\n")
    assert (project / "a.txt").read_text() == "one\n"
    assert str(client.folder) not in on_server(server, client)

    changes = {c["path"]: c["change"] for c in client.json("changes", cwd=project)["changes"]}
    assert changes == {"a.txt": "modified", "b.txt": "added", "gone": "removed"}
    client("apply", cwd=project)
    assert (
        on_host(client, "cat a.txt b.txt; ls -A", project) == "one\ntwo\nnew\n.env\na.txt\nb.txt\n"
    )


def test_a_lasting_sandbox_is_worked_in_step_by_step(server, client):
    project = new_project(client)
    made = client.json("create", "--workspace", project, "--name", "w", "--label", "a=b")
    assert (made["server"], made["workspace"]["path"]) == (server.url, str(project))
    assert made["policy"]["labels"] == {"a": "b"} and made["folder"].startswith(str(client.home))
    client("exec", "--sandbox", "w", "echo more >> file.txt")
    assert "+more" in client("changes", "--patch").stdout
    assert client.json("runs")["runs"][0]["state"] == "remote"
    assert client.json("gc", "--older-than", "0")["runs_removed"] == []
    (action,) = client.json("log")["actions"]
    assert action["by"].startswith("remote tok-") and "echo more" in action["command"]
    assert client.json("eval")["verdict"] == "clean"
    assert "--judge" in client.error("eval", "--judge", "true", status=125, code="unsupported")
    tunnel = json.loads(client("tunnel", "create", "8000", "--json").stdout)["tunnel"]
    assert tunnel["public_url"] in client("status").stdout
    client("apply")
    client("delete")
    assert (project / "file.txt").read_text() == "original\nmore\n"
    assert {"apply", "stopped"} <= {entry["event"] for entry in client.audit(made["sandbox"])}
    assert "has ended" in client.error("status", "--sandbox", "w", status=1, code="not_found")


def test_the_changes_of_an_empty_workspace_are_the_servers_to_list(client):
    client("create")
    client("exec", "touch made")
    assert [change["path"] for change in client.json("changes")["changes"]] == ["made"]
    assert "sbx pull" in client.error("apply", status=2, code="invalid_request")


def test_output_streams_and_a_signal_reaches_the_command(client):
    script = "trap 'echo caught; exit 9' TERM; echo ready; sleep 100 & wait"
    with client.spawn("job", "--", "sh", "-c", script, cwd=new_project(client)) as job:
        assert job.stdout.readline() == b"ready\n"
        job.terminate()
        assert (job.stdout.readline(), job.wait(60)) == (b"caught\n", 9)


def test_a_one_shot_sandbox_ends_when_its_client_is_killed(server, client):
    with client.spawn("job", "echo ready; sleep 100", cwd=new_project(client)) as job:
        assert job.stdout.readline() == b"ready\n"
        (sandbox,) = client.json("list")["sandboxes"]
        job.send_signal(signal.SIGKILL)
    ended = wait_until(lambda: client.api.inspect(sandbox["sandbox"]).get("reason"), "it has ended")
    assert "client went away" in ended


def test_the_users_own_policy_holds_there_too(server, client):
    configure(
        client,
        "default_presets: mine\npresets:\n  mine:\n    env: A=1\n    pids: 50\n"
        "risk:\n  critical: 'touch *'\n",
    )
    secret = {"KEY": "hunter2-of-the-client"}
    made = client.json("create", "--secret", "KEY", env=secret)
    assert (made["resources"]["pids"], made["needs_secrets"]) == (50, True)
    assert client("exec", "echo $A $KEY").stdout == f"1 {secret['KEY']}\n"
    client("exec", "--", "touch", "x", status=126)
    assert secret["KEY"] not in on_server(server, client)


@pytest.mark.parametrize(
    "words, code, cause",
    [
        (["create", "--ro", "/usr"], "unsupported", "sbx push"),
        (["create", "--publish", "8000"], "unsupported", "tunnel"),
        (["create", "--network", "on"], "denied", "network"),
        (["create", "--network", "allowlist", "--allow", "a.test"], "denied", "a.test"),
        (["create", "--isolation", "microvm"], "no_capacity", "microvm"),
        (["create", "--workspace", ".", "--workspace-mode", "direct"], "unsupported", "direct"),
        (["create", "--workspace", ".", "--no-wait"], "unsupported", "workspace"),
        (["start", "--windows-sandbox-clipboard", "enable"], "unsupported", "operator"),
        (["start", "--backend", "wsb"], "unsupported", "it has: wine, linux"),
        (["pool"], "unsupported", "--server local"),
    ],
)
def test_what_cannot_hold_through_a_server_is_refused(client, words, code, cause):
    assert cause in client.error(*words, status=None, code=code, cwd=new_project(client))
    assert client.json("list")["sandboxes"] == []


def test_a_client_may_allow_public_names_but_no_address(sbx):
    with Server(sbx, env={"SBX_NETWORK": "on", "SBX_ALLOW": "operators.test"}) as server:
        client = client_at(sbx.folder / "client", server.client().env)
        words = ["create", "--network", "allowlist", "--block", "b.a.test", "--allow"]
        started = client.audit(client.json(*words, "*.a.test:443")["sandbox"])[1]
        assert (started["traffic"]["allow"], started["traffic"]["block"]) == (
            ["*.a.test:443"],
            ["b.a.test"],
        )
        for host in "127.0.0.1", "0x7f.1", "LocalHost.:80", "[::1]:80", "::ffff:a.b", "2130706433":
            assert host in client.error(*words, host, status=1, code="denied")


def test_a_child_has_its_parents_policy_less_what_was_asked(sbx):
    with Server(sbx, env={"SBX_NETWORK": "on"}) as server:
        env = {**server.client().env, "KEY": "of-the-client", "OTHER": "another"}
        client = client_at(sbx.folder / "client", env)
        lists = ["--network", "allowlist", "--allow", "a.test", "--allow", "b.test"]
        client("create", "--name", "p", "--secret", "KEY", *lists)

        def traffic(*words):
            made = client.json("create", "--parent", "p", *words)["sandbox"]
            assert client("exec", "--sandbox", made, "echo $KEY").stdout == "of-the-client\n"
            return client.audit(made)[1]["traffic"].items()

        assert traffic() >= {"allow": ["a.test", "b.test"]}.items()
        wanted = {"allow": ["a.test"], "block": ["c.test"]}
        assert traffic("--allow", "a.test", "--block", "c.test") >= wanted.items()
        for words in ["--allow", "c.test"], ["--network", "on"], ["--secret", "OTHER"]:
            client.error("create", "--parent", "p", *words, status=1, code="denied")
        assert client.json("fork", "--sandbox", "p")["sandboxes"][0]["needs_secrets"]


def test_no_wait_gives_an_operation_to_wait_for(client):
    made = client.json(
        "create",
        "--no-wait",
        "--ttl",
        "10m",
        "--env",
        "A=1",
        "--name",
        "later",
        "--command-line",
        "touch up",
    )
    assert "(later) is running" in client("wait", made["operation"]["id"]).stdout
    script = "until [ -e go -a -e up ]; do sleep 0.01; done; echo $A; exit 4"
    operation = client("exec", "--no-wait", script).stdout.strip()
    assert "goes on" in client.error("wait", operation, "--timeout", "0", status=1, code="timeout")
    client("exec", "touch go")
    assert client.json("wait", operation, status=4)["operation"]["result"]["stdout"] == "1\n"
    assert "Stopped" in client("wait", client("delete", "--no-wait").stdout.strip()).stdout
    client.error("wait", "op-0", status=1, code="not_found")
    client.error("create", "--no-wait", "--server", "local", status=125, code="unsupported")


def test_only_an_admin_approves_a_remote_callers_command(server, client):
    configure(client, "risk:\n  high: 'touch *'\n")
    client("create")
    words = ["exec", "--", "touch", "x"]
    approval = client.json(*words, status=126)["approval"]["id"]
    assert [one["id"] for one in client.json("approvals")["approvals"]] == [approval]
    client.error("approve", approval, status=1, code="denied")
    client("approve", approval, env=server.client("operators", admin=True).env)
    assert client.json(*words)["approval"]["outcome"] == "approved"


def test_the_channel_passes_only_what_a_client_may_ask(client):
    sandbox = client.api.create()
    with channel(client.api, f"/v1/sandboxes/{sandbox}/channel") as ask:
        assert ask("status")["result"]["sandbox"] == sandbox
        for method in "boot claim decide seal bequeath adopt tunnel_open tunnel_dial hello".split():
            assert ask(method)["error"]["code"] == "denied"
        assert ask("note", event="stopped")["error"]["code"] == "denied"
        assert ask("make", command="create")["error"]["code"] == "conflict"
        assert "result" in ask("note", event="step", by="user", time="never")
        assert "result" in ask("exec", argv=["true"], no_input=True, by="user", can_ask=1)
    log = client.api.ok("GET", f"/v1/sandboxes/{sandbox}/audit").decode()
    assert '"by":"remote tok-' in log and '"user"' not in log and "never" not in log


@pytest.mark.parametrize(
    "order, code",
    [
        ({"command": "job"}, "invalid_request"),
        ({"arguments": {"workspace": "/usr"}}, "denied"),
        ({"arguments": {"secret": ["PATH"]}}, "denied"),
        ({"limits": {"settings": {"windows_sandbox.clipboard": "enable"}}}, "denied"),
        ({"limits": {"settings": {"tools_dir": "/usr"}}}, "denied"),
        ({"limits": {"secrets": {"A": 1}}}, "invalid_request"),
        ({"limits": {"block": [1]}}, "invalid_request"),
        ({"limits": {"gate": ["rm *"]}}, "invalid_request"),
        ({"limits": {"of_a_later_version": True}}, "unsupported"),
    ],
)
def test_an_order_can_only_tighten(client, order, code):
    with channel(client.api, "/v1/channel") as ask:
        assert ask("status")["error"]["code"] == "invalid_request"
        assert ask("make", **{"command": "create", **order})["error"]["code"] == code


def test_a_revoked_token_gets_no_more_from_its_channel(server, client):
    api = server.client("leaving")
    with channel(api, "/v1/channel") as ask:
        assert ask("make", command="create")["result"]["backend"]["is_posix"]
        server.sbx("token", "revoke", api.ok("GET", "/v1/whoami")["token_id"])
        assert ask("status")["error"]["code"] == "unauthorized"
    wait_until(lambda: not list(server.home("leaving").glob("live/*")), "its sandbox has ended")


def test_an_agent_works_through_it_and_its_sandboxes_end_with_it(client, mcp_transcript):
    project = new_project(client)
    for connect in connections(client, mcp_transcript):
        agent = connect(cwd=project)
        checks = {check["name"]: check["status"] for check in agent("health")["checks"]}
        assert checks.items() >= dict.fromkeys(["server", "token", "clock", "store"], "ok").items()
        client("create", "--name", "users")
        sandbox = agent("create", workspace=str(project))["sandbox"]
        assert agent("exec", command="echo new > file.txt")["sandbox"] == sandbox
        agent("apply")
        assert (project / "file.txt").read_text() == "new\n"
        agent.close()
    assert [one["name"] for one in client.json("list")["sandboxes"]] == ["users"]


def test_a_job_on_the_servers_desktop_has_its_folder_and_the_gate(client):
    words = ["--backend", "wine", "--cmd", "cd & type file.txt & echo new> b.txt"]
    result = client.json("job", *words, cwd=new_project(client))
    assert result["stdout"].split() == [r"C:\workspace", "original"] and result["risk"]
    assert [change["path"] for change in result["changes"]] == ["b.txt"]
    assert len(client.json("log", "--sandbox", result["sandbox"])["actions"]) == 1


def test_install_test_and_detonate_leave_their_reports_here(client):
    setup = installer_of(HELLO, r"C:\Program Files\hello.exe")
    folder = folder_of(client.folder / "files", {"setup.exe": setup})
    installed = client.json(
        "install-test", folder / "setup.exe", "--uninstall", "none", "--args", ""
    )
    assert r"C:\Program Files\hello.exe" in [change["path"] for change in installed["added"]]
    observed = client.json("detonate", IMITATION)
    assert observed["lookups"] and observed["findings"]
    for result in installed, observed:
        assert result["report"] == f"{client.home}/runs/{result['sandbox']}/out/report.md"
        assert os.path.getsize(result["report"])
        assert client.audit(result["sandbox"])[-1]["event"] == "stopped"


def test_servers_have_names(server, client):
    bare = {"SANDBOX_URL": None, "SANDBOX_TOKEN": None}
    token = client.api.token
    words = ["config", "set-server", "lab"]
    client(*words, server.url, "--token-stdin", stdin=f"{token}\r\n".encode("utf-16"), env=bare)
    assert stat.S_IMODE((client.config.parent / "private").stat().st_mode) == 0o700
    client("create", "--server", "lab", env={**bare, "SANDBOX_TOKEN": "for-another"})
    assert client.json("list", env=bare)["sandboxes"] == []
    client(*words, "--default", env=bare)
    assert len(client.json("list", env=bare)["sandboxes"]) == 1
    assert client.json("list", "--server", "local", env=bare)["sandboxes"] == []
    assert f"{server.url}/view/" in client("view", env=bare).stdout
    assert "lab" in client.error("list", "--server", "lap", status=2, code="invalid_request")

    shown = client("config", "show", env={"SBX_DEBUG": "trace"})
    assert f"through {server.url}" in shown.stdout and "has a token" in shown.stdout
    traced = client("exec", "true", env={"SBX_DEBUG": "trace"})
    assert token not in shown.stdout + shown.stderr + traced.stderr + on_server(server, client)

    client(*words, server.url.replace("127.0.0.1", "localhost"), env=bare)
    client.error("list", "--server", "lab", status=125, code="unauthorized")
    client(*words, "--remove", env=bare)
    assert json.loads(client("config", "show", "--json", env=bare).stdout)["server"] is None


def test_doctor_says_what_is_wrong(client):
    assert client.json("doctor")["usable"] == ["wine", "linux"]
    *_, check = client.json("doctor", env={"SANDBOX_TOKEN": "wrong"}, status=1)["checks"]
    assert (check["name"], check["status"]) == ("token", "failed")
    assert "sbx token create" in check["remedy"]
