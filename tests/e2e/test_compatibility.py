"""What earlier versions stored (tests/stored/) opens whole."""

import json
from pathlib import Path

import pytest
import yaml

from harness import PATIENCE, ROOT
from serving import Api, Server
from stored.archive import unpack
from stored.record import EDITS
from visitors import visit

FIXTURES = {
    path.stem: yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("tests/stored/*.yaml"))
}
CHANGES = {
    "edited": "modified",
    "link": "added",
    "removed": "removed",
    "replaced/new": "added",
    "replaced/old": "removed",
}


def those_with(fact):
    names = [name for name, fixture in FIXTURES.items() if fact in fixture["facts"]]
    assert names
    return pytest.mark.parametrize("facts", names, indirect=True)


@pytest.fixture
def facts(request, sbx):
    """Lays a fixture out as sbx's home, and gives the ids that are in it."""
    unpack(FIXTURES[request.param]["files"], sbx.folder)
    return FIXTURES[request.param]["facts"]


def changes_in(result):
    return {change["path"]: change["change"] for change in result["changes"]}


def check_applied(project):
    assert sorted(str(path.relative_to(project)) for path in project.rglob("*")) == [
        *("edited", "kept", "link", "replaced", "replaced/new")
    ]
    assert (project / "edited").read_text() == "old\nnew\n"
    assert (project / "link").readlink() == Path("kept")
    assert (project / "replaced/new").stat().st_mode & 0o100


@those_with("app")
def test_a_config_file(sbx, facts):
    del sbx.env["SBX_NETWORK"]
    written = yaml.safe_load(sbx.config.read_text())
    del written["version"]
    for section in [key for key, value in written.items() if isinstance(value, dict)]:
        written |= {f"{section}.{key}": value for key, value in written.pop(section).items()}
    shown = sbx.json("config", "show")["settings"]
    times = {"idle_minutes": "7 min", "mcp_wait": "20 s", "approval_timeout": "45 s"}
    times["prune_every"] = "48 h"
    assert {key: shown[key] for key in written} == {k: times.get(k, v) for k, v in written.items()}


@those_with("app")
def test_an_apps_run(sbx, facts):
    run = next(run for run in sbx.json("runs")["runs"] if run["sandbox"] == facts["app"])
    assert (run["state"], run["backend"], run["verdict"]) == ("ended", "wine", "fail")
    assert "3" in run["reason"] and "hi" in Path(run["report"]).read_text()
    (action,) = sbx.json("log", "--sandbox", facts["app"])["actions"]
    assert "cmd.exe" in action["command"]
    with sbx.spawn("view") as view:
        try:
            page, token = view.stdout.readline().split()[-1].decode().split("#token=")
            asked = json.dumps({"sandbox": facts["app"]}), {"Authorization": f"Bearer {token}"}
            shown = [visit(page, f"/v1/view/{a}", "POST", *asked) for a in ("sandbox", "report")]
        finally:
            view.terminate()
        assert view.wait(PATIENCE) == 0
    assert [answer.status for answer in shown] == [200, 200] and b"cmd.exe" in shown[1].body


@those_with("overlay")
@pytest.mark.parametrize("mode", ["overlay", "copy"])
def test_a_jobs_run(sbx, facts, mode):
    which = "--sandbox", facts[mode]
    (action,) = sbx.json("log", *which)["actions"]
    assert EDITS in action["command"] and action["exit_code"] == 0
    assert sbx.json("eval", *which, status=None)["stats"]["commands"] == 1
    assert changes_in(sbx.json("changes", *which)) == CHANGES
    assert " old\n+new\n" in sbx("changes", "--patch", *which).stdout
    sbx("apply", *which)
    check_applied(sbx.folder / "project")


@those_with("overlay")
def test_a_jobs_run_still_knows_what_the_host_had(sbx, facts):
    edited = sbx.folder / "project/edited"
    edited.write_text("mine\n")
    assert "edited" in sbx("apply", "--json", "--sandbox", facts["overlay"], status=1).stdout
    assert edited.read_text() == "mine\n"


@those_with("checkpoint")
def test_a_checkpoint(sbx, facts):
    sbx("gc")
    project = sbx.folder / "project"
    command = "cat edited replaced/* ~/note /tmp/note; ls"
    job = sbx.json("job", "--from", facts["checkpoint"], command, cwd=project)
    assert job["stdout"].split() == "old new new home temporary edited kept link replaced".split()
    assert changes_in(job) == CHANGES
    sbx("apply", "--sandbox", job["sandbox"])
    check_applied(project)


@those_with("server")
def test_a_servers_database(sbx, facts):
    known = facts["server"]
    assert len(sbx.json("token", "list")["tokens"]) == 2
    with Server(sbx) as server:
        Api(server, known["revoked"]).refusal(401, "unauthorized", "GET", "/v1/sandboxes")
        api = Api(server, known["token"])
        sandbox = api.inspect(known["sandbox"])
        assert (sandbox["name"], sandbox["state"]) == ("served", "stopped")
        operation = api.ok("GET", f"/v1/operations/{known['operation']}")["operation"]
        assert (operation["state"], operation["result"]["stdout"]) == ("succeeded", "hi\n")
        path = f"/v1/sandboxes/{known['sandbox']}/exec"
        again = api.ok("POST", path, {"argv": ["echo", "hi"]}, {"Idempotency-Key": "once"})
        assert again["operation"]["id"] == known["operation"]
        log = sbx.json("log", "--sandbox", known["sandbox"], env=api.env)
        assert [action["command"] for action in log["actions"]] == ["echo hi"]
        assert api.exec(api.create(), "true")["exit_code"] == 0


def test_wine_checkpoints_and_images_still_fit_the_base_prefix(sbx):
    """Both are refused on another recipe. What only makes the boot quicker is a shortcut."""
    released = "3c913f7fcb93bb5736a51011292c10273326678d16981d96591daf1a875e0070"
    assert sbx.json("runtime", "prefix")["recipe"] == released
