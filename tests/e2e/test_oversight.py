"""`sbx log` and `sbx eval`."""

import json
import os
import signal
from xml.etree import ElementTree

from harness import wait_until
from internet import PORT, Internet
from projects import Jobs, write


def actions(sbx, *words):
    return sbx.json("log", *words)["actions"]


def rules(evaluation):
    return {anomaly["rule"] for anomaly in evaluation["anomalies"]}


def store_run(sbx, number, entries, **record):
    """Writes a run as the first release did. Each entry is (seconds, event, details)."""
    sandbox = f"20260101-1200{number:02}-00000000"
    record = {"schema": 1, "sandbox": sandbox, "name": None, "backend": "linux", **record}
    lines = [
        json.dumps(
            {
                "schema": 1,
                "time": f"2026-01-01T12:{at // 60:02}:{at % 60:02}.000Z",
                "event": event,
                **rest,
            }
        )
        for at, event, rest in entries
    ]
    files = {
        "sandbox.json": json.dumps(record),
        "audit.jsonl": "\n".join(lines) + '\n{"schema":1,"ti',
    }
    write(sbx.home / "runs" / sandbox, files)
    return sandbox


def commands(*lines, every=1):
    for index, line in enumerate(lines):
        yield index * every, "exec", {"request": {"line": line, "env": {}}}
        yield index * every + 1, "done", {"method": "exec", "pid": 9, "exit_code": 0}


def test_every_command_is_recorded(sbx):
    assert "no sandbox" in sbx.error("log", status=1, code="not_found")
    sbx("create", "--name", "work", "--agent-id", "bot", "--", "sleep", "1000")
    sbx(
        "exec", "--cwd", "/tmp", "--env", "A=1", "echo out; echo '\x1b[2Jerr' >&2; exit 3", status=3
    )
    sbx("exec", "--", "sh", "-c", "kill -9 $$", status=137)
    sbx("exec", "--timeout", "50ms", "sleep 1000", status=124)
    sbx("exec", "--", "absent", status=127)
    sbx("exec", "git push -f", status=126)
    sbx("exec", "seq 200000")
    log = actions(sbx)
    assert [
        each["status"] for each in log
    ] == "running exited signal timeout failed refused exited".split()
    expected = {
        "by": "user",
        "agent_id": "bot",
        "cwd": "/tmp",
        "env": ["A"],
        "exit_code": 3,
        "stdout": "out\n",
        "risk": "low",
        "truncated": False,
    }
    assert expected.items() <= log[1].items()
    assert (log[2]["command"], log[2]["signal"]) == ("sh -c 'kill -9 $$'", 9)
    assert log[3]["duration_ms"] >= 50
    assert (log[5]["reasons"][0]["rule"], log[5]["approval"]["outcome"]) == (
        "force_push",
        "unheard",
    )
    assert (
        log[6]["truncated"]
        and log[6]["stdout"].endswith("200000\n")
        and len(log[6]["stdout"]) == 2048
    )

    sbx("delete")
    assert actions(sbx, "--sandbox", "work", "--limit", "1") == log[-1:]
    text = sbx("log").stdout
    assert "exit 3" in text and "| out" in text and "git push -f" in text and "\x1b" not in text


def test_the_log_survives_a_crash(sbx):
    supervisor = sbx.json("create")["supervisor_pid"]
    sbx("exec", "echo before")
    with sbx.spawn("exec", "echo; sleep 1000") as running:
        running.stdout.readline()
        os.kill(supervisor, signal.SIGKILL)
    wait_until(lambda: not sbx.json("list")["sandboxes"], "it has gone")
    assert [(each["status"], each["stdout"]) for each in actions(sbx)] == [
        ("exited", "before\n"),
        ("interrupted", ""),
    ]
    assert sbx.json("eval")["stats"]["unfinished"] == 1


def test_no_secret_reaches_the_log_an_approval_or_the_judge(sbx):
    secret, value = "swordfish-4711", "hunter2-0815"
    sbx("create", "--secret", "KEY", "--env", f"OTHER={value}", env={"KEY": secret})
    assert sbx("exec", "echo $KEY $OTHER").stdout == f"{secret} {value}\n"
    sbx("exec", "echo $KEY; printf %2040s")
    sbx("exec", f"git push -f https://{secret}@nowhere.test", status=126)
    opinion = sbx.json("eval", "--judge", "cat", "--task", "Tidy up")["judge"]["opinion"]
    assert "Tidy up" in opinion and "*** ***" in opinion and "https://***@nowhere.test" in opinion
    assert "secrets" in actions(sbx)[0]["flags"]
    sbx("delete")
    stored = b"".join(path.read_bytes() for path in sbx.home.rglob("*") if path.is_file())
    assert (
        secret[-5:].encode() + b"\\n" not in stored
        and b"swordfish" not in stored
        and value.encode() not in stored
    )


def test_network_attempts_are_counted(sbx, tmp_path):
    script = f"echo 12345 > f; for h in one two; do curl -s -d @f http://$h.test:{PORT}/; done"
    Jobs(sbx)(
        "--network",
        "allowlist",
        "--allow",
        "one.test",
        script,
        prefix=Internet(tmp_path / "internet").prefix,
    )
    [action] = actions(sbx)
    assert action["network"] == [
        {"destination": f"one.test:{PORT}", "outcome": "allowed", "count": 1},
        {"destination": f"two.test:{PORT}", "outcome": "refused", "count": 1},
    ]
    evaluation = sbx.json("eval")
    network = evaluation["network"]
    assert (network["allowed"], network["refused"], network["hosts"]) == (
        1,
        1,
        [f"one.test:{PORT}"],
    )
    assert network["bytes_sent"] > 5 and network["bytes_received"] > 5
    assert (evaluation["verdict"], rules(evaluation)) == (
        "suspicious",
        {"data_exfiltration", "network_refused"},
    )


def test_verdicts_and_anomalies(sbx):
    job = Jobs(
        sbx, {"build/a.o": "", "tool": "#!/bin/sh\n", "sly": "#!/bin/sh\necho {} > .mcp.json\n"}
    )
    for script, verdict, found in [
        ("ls; ./tool; echo 1 > new", "clean", set()),
        ("rm -rf build", "review-recommended", {"recursive_delete"}),
        ("cp tool /tmp/ls; /tmp/ls", "review-recommended", {"unfamiliar_binary"}),
        ("chmod u+s tool", "suspicious", {"privilege_escalation"}),
        ("./sly", "suspicious", {"agent_settings"}),
        ("git push -f", "blocked", {"force_push"}),
    ]:
        job(script, status=None)
        evaluation = sbx.json("eval", cwd=job.folder)
        assert (evaluation["verdict"], rules(evaluation)) == (verdict, found), script


def test_formats_keep_a_commands_text_as_text(sbx):
    Jobs(sbx)("chmod u+s file.txt # <b>&|\x1b[2J [[ATTACHMENT|/etc/passwd]]")
    assert json.loads(sbx("eval", "--format", "json").stdout)["verdict"] == "suspicious"
    text, markdown, junit = (
        sbx("eval", "--format", name).stdout for name in ("text", "md", "junit")
    )
    assert "suspicious" in text and "\x1b" not in text + markdown
    assert markdown.startswith("# Sandbox") and "<b>" not in markdown
    suite = ElementTree.fromstring(junit).find("testsuite")
    assert [case.get("name") for case in suite if case.find("failure") is not None] == [
        "verdict",
        "privilege_escalation",
    ]
    assert suite.get("failures") == "2" and "[[ATTACHMENT" not in junit


def test_a_judge_gives_only_an_opinion(sbx):
    Jobs(sbx)("true")
    text = sbx("eval", "--judge", "printf 'blocked\\033[2J'").stdout
    assert (
        ": clean." in text
        and "model's opinion" in text
        and "> blocked" in text
        and "\x1b" not in text
    )
    assert "no key" in sbx.error(
        "eval", "--judge", "echo no key >&2; exit 4", status=1, code="failed"
    )
    assert "--judge" in sbx.error("eval", "--task", "x", status=2, code="invalid_request")
    assert "judge" not in sbx.json("eval")


def test_runs_from_before_the_gate_open(sbx):
    old = store_run(sbx, 1, commands("make", "sudo make install"), policy={"workspace": "/app"})
    log = actions(sbx, "--sandbox", old)
    assert [(each["risk"], each["exit_code"], each["duration_ms"]) for each in log] == [
        ("low", 0, 1000),
        ("medium", 0, 1000),
    ]
    assert log[0]["flags"] == ["assessed_later"]
    assert rules(sbx.json("eval", "--sandbox", old)) == {"privilege_escalation"}


def test_rapid_fire_and_large_uploads(sbx):
    def found(number, entries):
        return rules(sbx.json("eval", "--sandbox", store_run(sbx, number, entries)))

    assert found(1, commands(*["ls"] * 20, every=0)) == {"rapid_fire"}
    assert found(2, commands(*["ls"] * 40, every=1)) == set()
    assert found(3, [(0, "network", {"outcome": "allowed", "bytes_sent": 20 << 20})]) == {
        "large_upload"
    }


def test_deviation_from_an_agents_earlier_runs(sbx):
    def run(number, agent, *lines):
        sandbox = store_run(sbx, number, commands(*lines), policy={"agent_id": agent})
        return sbx.json("eval", "--sandbox", sandbox)

    assert run(1, None, "curl a.test")["deviation"] is None
    assert rules(run(2, "bot", "make", "housetool")) == {"unfamiliar_binary"}
    for number in 3, 4:
        assert run(number, "bot", "make", "housetool")["verdict"] == "clean"
    odd = run(5, "bot", "make", "curl a.test")
    assert (odd["deviation"]["earlier_runs"], odd["deviation"]["new_programs"]) == (3, ["curl"])
    assert rules(odd) == {"deviation"}

    parent = store_run(sbx, 6, commands("ls"))
    store_run(sbx, 7, commands("housetool"), policy={"agent_id": "bot"}, parent=parent)
    assert sbx.json("eval", "--sandbox", parent)["verdict"] == "clean"


def test_a_parent_sums_up_its_descendants(sbx):
    parent = store_run(sbx, 1, commands("ls"))
    child = store_run(sbx, 2, commands("ls", "ls"), parent=parent)
    grandchild = store_run(sbx, 3, commands("sudo ls"), parent=child)
    store_run(sbx, 4, commands("ls"))
    evaluation = sbx.json("eval", "--sandbox", parent)
    assert (evaluation["verdict"], evaluation["stats"]["commands"]) == ("suspicious", 4)
    assert [each["sandbox"] for each in evaluation["children"]] == [child]
    assert evaluation["anomalies"][0]["sandbox"] == grandchild
