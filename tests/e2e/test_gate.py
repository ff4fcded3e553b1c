"""The risk gate and approvals. What each command is classed as is in unit/test_risk.c."""

import json
import os
import select
import signal
from contextlib import contextmanager

from harness import PATIENCE, wait_until
from mcp_client import STATELESS, both_generations
from projects import Jobs, write

RISKY = "echo ran; git push --force nowhere 2>/dev/null || true"
CRITICAL = "echo ran; mkfs.ext4 /dev/no-such-disk"
YES = {"action": "accept", "content": {"approve": True}}


def approvals(sbx, state=None):
    return [each for each in sbx.json("approvals")["approvals"] if state in (None, each["state"])]


def waiting(sbx):
    return wait_until(lambda: approvals(sbx, "waiting"), "a command waits")[0]


def last_action(sbx, *words):
    return sbx.json("log", *words)["actions"][-1]


def finish(process):
    with process:
        out, errors = process.communicate(timeout=PATIENCE)
    return process.returncode, out.decode(), errors.decode()


@contextmanager
def watching(sbx):
    with sbx.spawn("approvals", "--watch") as watcher:
        try:
            while b"Listening" not in (line := watcher.stderr.readline()):
                assert line
            yield watcher
        finally:
            watcher.terminate()


class Terminal:
    def __init__(self, sbx, *words):
        self.fd, theirs = os.openpty()
        self.process = sbx.spawn(*words, stdin=theirs, stdout=theirs, stderr=theirs)
        self.shown = ""
        os.close(theirs)

    def expect(self, text):
        while text not in self.shown:
            assert select.select([self.fd], [], [], PATIENCE)[0], self.shown
            self.shown += os.read(self.fd, 4096).decode()
        before, _, self.shown = self.shown.partition(text)
        return before

    def type(self, text):
        os.write(self.fd, text.encode())

    def finish(self):
        status = self.process.wait(PATIENCE)
        os.close(self.fd)
        return status


def test_critical_is_refused_however_a_command_starts(sbx):
    job = Jobs(sbx)
    result = job.json(CRITICAL, status=126)
    assert (result["risk"], result["ending"], result["stdout"]) == ("critical", "refused", "")
    assert "formats" in job(CRITICAL, status=126).stderr
    assert "critical" in sbx.error("create", "--", "sh", "-c", CRITICAL, status=1, code="denied")
    assert sbx.json("list")["sandboxes"] == []

    sbx("create")
    assert sbx("exec", CRITICAL, status=126).stdout == ""
    sbx.error("launch", "mkfs", "--args", "/dev/no-such-disk", status=1, code="denied")
    assert approvals(sbx) == []


def test_what_an_overlay_can_undo_is_not_gated(sbx):
    job = Jobs(sbx, {"build/a.o": ""})
    assert job.json("rm -rf build")["risk"] == "medium"
    assert job.json("ls")["risk"] == "low"
    assert sbx.json("job", "--", "absent", status=127, cwd=job.folder)["risk"] == "low"


def test_a_delete_on_the_host_needs_approval(sbx, user):
    job = Jobs(user.take_over(sbx), {"build/a.o": ""})
    words = ("--workspace-mode", "direct", "rm -rf build")
    refused = job.json(*words, status=126)
    assert (refused["risk"], refused["approval"]["outcome"]) == ("high", "unheard")
    assert (job.folder / "build/a.o").exists()
    assert f"sbx approve {refused['approval']['id']}" in refused["notes"][-1]

    assert "passes once" in sbx("approve", refused["approval"]["id"]).stdout
    job(*words)
    assert not (job.folder / "build").exists()
    job(*words, status=126)


def test_an_approval_holds_once_for_that_command_folder_and_environment(sbx):
    sbx("create", "--name", "other")
    sbx("create", "--name", "work")
    sbx.env["SBX_SANDBOX"] = "work"
    exact = ("exec", "--env", "A=1", RISKY)
    sbx(*exact, status=126)
    sbx(*exact, status=126)
    [approval] = approvals(sbx)
    assert (approval["command"], approval["cwd"], approval["env"]) == (RISKY, "/workspace", ["A"])
    assert RISKY in sbx("approvals").stdout
    sbx("approve", approval["id"])
    sbx.error("approve", approval["id"], status=1, code="not_found")

    sbx("exec", "--env", "A=2", RISKY, status=126)
    sbx("exec", "--env", "A=1", RISKY + ";", status=126)
    sbx("exec", "--env", "A=1", "--cwd", "/tmp", RISKY, status=126)
    sbx("exec", "--env", "A=1", "--sandbox", "other", RISKY, status=126)
    rivals = [sbx.spawn(*exact) for _ in range(4)]
    assert sorted(finish(rival)[0] for rival in rivals) == [0, 126, 126, 126]

    for approval in approvals(sbx):
        sbx("deny", approval["id"])
    assert approvals(sbx) == []
    sbx(*exact, status=126)
    sbx("delete")
    assert approvals(sbx) == []
    sbx.error("approve", "../runs/x", status=1, code="not_found")


def test_a_command_waits_while_somebody_listens(sbx):
    job = Jobs(sbx)
    with watching(sbx) as watcher:
        asker = job.spawn(f"cat; {RISKY}")
        approval = waiting(sbx)
        assert last_action(sbx)["status"] == "waiting"
        sbx("approve", approval["id"])
        status, out, errors = finish(asker)
        assert (status, out) == (0, "ran\n") and approval["id"] in errors
        assert last_action(sbx)["approval"] == {
            "id": approval["id"],
            "outcome": "approved",
            "by": "user",
        }

        asker = job.spawn(RISKY)
        sbx("deny", waiting(sbx)["id"])
        assert finish(asker)[:2] == (126, "")

        asker = job.spawn(RISKY)
        waiting(sbx)
        asker.send_signal(signal.SIGINT)
        assert finish(asker)[:2] == (130, "")
        assert approvals(sbx) == []

        late = job.json(RISKY, env={"SBX_APPROVAL_TIMEOUT": "50ms"}, status=126)
        assert late["approval"]["outcome"] == "timed_out"

        asker = job.spawn(RISKY)
        waiting(sbx)
        watcher.kill()
        status, _, errors = finish(asker)
        assert status == 126 and "nobody is listening" in errors


def test_the_terminal_that_asked_is_asked(sbx):
    sbx("create")
    for flags in [], ["-t"]:
        terminal = Terminal(sbx, "exec", *flags, f"read line; echo got $line; {RISKY} # \x1b[2J")
        question = terminal.expect("[y/N]")
        assert (
            "git push --force" in question and "/workspace" in question and "\x1b" not in question
        )
        terminal.type("y\n")
        wait_until(lambda: last_action(sbx)["status"] == "running", "it runs")
        terminal.type("input\n")
        terminal.expect("got input")
        assert terminal.finish() == 0

    terminal = Terminal(sbx, "exec", RISKY)
    terminal.expect("[y/N]")
    terminal.type("\n")
    assert terminal.finish() == 126

    terminal = Terminal(sbx, "exec", RISKY)
    terminal.expect("[y/N]")
    sbx("approve", waiting(sbx)["id"])
    terminal.expect("ran")
    assert terminal.finish() == 0


def test_a_second_terminal_can_be_the_one_that_is_asked(sbx):
    terminal = Terminal(sbx, "approvals", "--watch")
    terminal.expect("Listening")
    asker = Jobs(sbx).spawn(RISKY)
    terminal.expect("[y/N]")
    terminal.type("yes\n")
    assert finish(asker)[:2] == (0, "ran\n")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 0
    assert list(sbx.home.glob("listeners/*")) == []


def test_users_add_rules_and_a_repository_can_only_tighten(sbx):
    job = Jobs(sbx, {".sbx.yaml": "risk:\n  critical: ['echo never*']\n"})
    write(
        sbx.config.parent,
        {"config.yaml": "risk:\n  high: [date *]\n  medium: ['git push --force *']\n"},
    )
    assert job.json("date -u", status=126)["risk_reasons"][0]["rule"] == "user_rule"
    assert job.json(RISKY)["risk"] == "medium"
    assert job.json("echo never", status=126)["risk"] == "critical"
    write(job.folder, {".sbx.yaml": "risk:\n  low: ['*']\n"})
    assert "risk.low" in job(CRITICAL, status=125).stderr


@both_generations
def test_an_mcp_clients_user_is_asked(connect, version):
    forms = []
    answers = [
        YES,
        {"action": "decline"},
        {"action": "cancel"},
        {"action": "accept", "content": {}},
        YES,
    ]
    agent = connect(version=version, user=lambda form: forms.append(form) or answers.pop(0))
    agent("create")
    assert agent("exec", command="true")["risk"] == "low"
    assert agent("exec", command=CRITICAL, fails=True)["exit_code"] == 126
    assert forms == []

    result = agent("exec", command=RISKY)
    assert (result["stdout"], result["approval"]["by"]) == ("ran\n", "mcp")
    assert RISKY in forms[0]["message"]
    for outcome in "denied", "unheard", "denied":
        result = agent("exec", command=RISKY, fails=True)
        assert (result["exit_code"], result["approval"]["outcome"]) == (126, outcome)

    operation = agent("exec", command=RISKY, wait=False)["operation"]
    assert agent("wait", operation=operation)["result"]["stdout"] == "ran\n"
    evaluation = agent("eval")
    assert (evaluation["verdict"], evaluation["stats"]["approved"]) == ("blocked", 2)


@both_generations
def test_an_agent_cannot_approve_for_itself(connect, version):
    agent = connect(version=version)
    tools = agent.result("tools/list")["tools"]
    assert not [
        tool for tool in tools if "approv" in tool["name"] + json.dumps(tool["inputSchema"])
    ]
    agent("create")
    assert "nobody is listening" in agent("exec", command=RISKY, fails=True).text
    agent.refusal("eval", "denied", judge="true")


def test_an_answer_counts_only_for_the_question_that_was_put(sbx, connect):
    agent = connect(version=STATELESS, user=lambda form: YES)
    agent("create")
    call = {
        "name": "sandbox_exec",
        "arguments": {"command": RISKY},
        "inputResponses": {"approval": YES},
    }
    state = agent.result("tools/call", **call)["requestState"]
    assert (
        agent.result("tools/call", **call, requestState=state + "0")["resultType"]
        == "input_required"
    )
    assert agent.result("tools/call", **call, requestState="op-0/0")["isError"]
    assert not agent.result("tools/call", **call, requestState=state)["isError"]
    agent.result("tools/call", **call, requestState=state)
    assert len(sbx.json("log")["actions"]) == 1


def test_the_mcp_client_that_owns_a_sandbox_hears_of_others_commands(sbx, connect):
    answers = [YES, None]
    agent = connect(user=lambda form: answers.pop(0))
    agent("create")
    assert sbx.json("exec", RISKY)["approval"]["by"] == "mcp"

    asker = sbx.spawn("exec", RISKY)
    wait_until(lambda: not answers, "the client is asked")
    sbx("deny", waiting(sbx)["id"])
    assert finish(asker)[0] == 126
    agent.expect(lambda message: message.get("method") == "notifications/cancelled")


def test_only_a_servers_admin_approves(server):
    tenant, admin = server.client("acme"), server.client("acme", admin=True)
    sandbox = tenant.create()
    refused = tenant.exec(sandbox, "sh", "-c", RISKY)
    assert refused["exit_code"] == 126
    decision = {"id": refused["approval"]["id"]}
    assert tenant.request("POST", "/v1/commands/approve", decision)[0] == 403
    assert admin.perform("/v1/commands/approve", **decision)["state"] == "succeeded"
    assert tenant.exec(sandbox, "sh", "-c", RISKY)["stdout"] == "ran\n"

    def listed():
        return tenant.perform("/v1/commands/approvals")["result"]["approvals"]

    watch = admin.ok("POST", "/v1/commands/approvals?wait=0", {"watch": True})["operation"]
    wait_until(lambda: list(server.home("acme").glob("listeners/*/control")), "the admin listens")
    held = tenant.ok("POST", f"/v1/sandboxes/{sandbox}/exec?wait=0", {"command": RISKY})
    admin.perform("/v1/commands/approve", id=wait_until(listed, "it waits")[0]["id"])
    assert tenant.finish(held)["result"]["stdout"] == "ran\n"
    admin.ok("DELETE", f"/v1/operations/{watch['id']}")
    tenant.delete(sandbox)


def test_a_desktop_is_gated_only_with_a_workspace(sbx):
    line = "echo ran & if exist nothing format Q:"
    result = sbx.json("job", "--backend", "wine", line, cwd=Jobs(sbx).folder, status=126)
    assert (result["risk"], result["ending"]) == ("critical", "refused")
    sbx("start")
    assert "ran" in sbx("exec", line).stdout
    assert (last_action(sbx)["risk"], last_action(sbx)["flags"]) == ("critical", ["ungated"])


def test_a_remote_terminal_cannot_approve(sbx, server):
    sbx.env.update(server.client("beta").env)
    sbx("create")
    terminal = Terminal(sbx, "exec", RISKY)
    assert "[y/N]" not in terminal.expect("nobody is listening")
    assert terminal.finish() == 126
    terminal = Terminal(sbx, "exec", "read line; echo got $line")
    terminal.type("input\n")
    terminal.expect("got input")
    assert terminal.finish() == 0
    sbx("approve", approvals(sbx)[0]["id"], status=None)
    sbx("exec", RISKY, status=126)
    assert last_action(sbx)["by"] != "user"
    assert sbx.json("eval")["stats"]["refused"] == 2
    sbx("delete")


def test_a_childs_approvals_go_up_to_its_parents_owner(sbx, connect):
    owner = connect(user=lambda form: {"action": "decline"})
    parent = owner("create")["sandbox"]
    [child] = sbx.json("fork", "--sandbox", parent)["sandboxes"]
    helper = connect(user=lambda form: YES)
    result = helper("exec", sandbox=child["sandbox"], command=RISKY, fails=True)
    assert result["approval"]["outcome"] == "denied"
    assert not [each for each in helper.received if each.get("method") == "elicitation/create"]

    evaluation = owner("eval", sandbox=parent)
    assert (evaluation["verdict"], evaluation["stats"]["refused"]) == ("blocked", 1)
    assert [each["sandbox"] for each in evaluation["children"]] == [child["sandbox"]]
