"""sbx checkpoint, and --from."""

import json
import shutil
from pathlib import Path

from families import Member, founder, layers
from harness import HELLO
from images import Image
from installers import CLEAN, SLOPPY, check_install
from workspaces import Project, both_modes, listed


@both_modes
def test_a_checkpoint_outlives_its_sandbox_and_its_run(anyone, mode):
    project = Project(anyone, "echo host | tee a b")
    maker = founder(project, mode=mode)
    maker.sh("echo maker > a; mkdir -p ~/.local; echo tool > ~/.local/tool")
    assert "processes were ended" in maker("checkpoint", "ready").stdout
    maker.sh("echo later > a; rm -r ~/.local")
    maker("delete")
    anyone("gc", "--older-than", 0)

    (entry,) = anyone.json("checkpoint", "--list")["checkpoints"]
    assert (entry["name"], entry["backend"], entry["usable"]) == ("ready", "linux", True)
    assert (entry["sandbox"], entry["workspace"]) == (maker.id, str(project.path))
    project.host("echo user > b")
    for _ in range(2):
        job = project.job("cat a b ~/.local/tool; echo job >> a", "--from", "ready", mode="auto")
        assert job["stdout"].split() == ["maker", "user", "tool"]
        assert (job["from"], listed(job["changes"])) == ("ready", {"a": "modified"})

    user = Member(project, anyone.json("create", "--from", "ready"))
    assert user.status["workspace"] == {"path": str(project.path), "mode": mode}
    anyone("checkpoint", "--remove", "ready")
    assert user.sh("cat a ~/.local/tool").split() == ["maker", "tool"]
    project.host("echo user > a")
    assert "the host changed a" in project.conflict("--sandbox", user.id)
    user("delete")
    anyone("gc", "--older-than", 0)
    assert layers(anyone) == set()


def test_another_project_gets_the_home_folder_and_a_note(sbx):
    maker = founder(Project(sbx))
    maker.sh("echo maker > file; echo tool > ~/tool")
    maker("checkpoint", "tools")
    other = Project(sbx, name="other")
    job = other.job("ls; cat ~/tool", "--from", "tools")
    assert (job["stdout"], job["changes"]) == ("tool\n", [])
    assert "another workspace" in job["notes"][0]

    elsewhere = {"SANDBOX_MCP_ALLOWED_ROOTS": other.path}
    sbx.error("create", "--from", "tools", env=elsewhere, status=1, code="denied")
    direct = ("--from", "tools", "--workspace-mode", "direct")
    assert "overlay mode" in sbx.error("create", *direct, status=2, code="invalid_request")


def test_a_checkpoint_on_an_image_keeps_the_whole_system_and_that_very_image(anyone):
    anyone.env["SBX_CACHE"] = anyone.folder / "cache"
    project = Project(anyone, "echo hidden > ../key")
    name = Image({"etc/note": "first\n", "etc/gone": ""}).save(anyone.folder / "layout")
    maker = founder(project, "--image", name, "--inject", "../key:/opt/keys/key")
    maker.sh("echo tool > /bin/tool; rm /etc/gone; echo maker | tee /root/own /tmp/own file")
    (fork,) = maker.fork(1, "--disk-mib", 8)
    fork.sh("echo fork >> /bin/tool; rm /tmp/own")
    fork("checkpoint", "tools")
    assert maker.sh("cat /bin/tool /tmp/own /opt/keys/key").split() == ["tool", "maker", "hidden"]
    maker("delete")
    Image({"etc/note": "second\n"}).save(anyone.folder / "layout")
    anyone("gc", "--older-than", 0)

    script = "cat /bin/tool /root/own /etc/note file; ls -d /etc/gone /tmp/own /opt/keys || :"
    job = project.job(script, "--from", "tools")
    assert job["stdout"].split() == ["tool", "fork", "maker", "first", "maker"]
    other = ("--from", "tools", "--image", f"{name}:other")
    assert name in anyone.error("create", *other, status=2, code="invalid_request")
    anyone("checkpoint", "--remove", "tools")
    anyone("gc")
    assert not list(anyone.folder.glob("cache/images/*/*/root"))


def test_bad_names_and_damaged_checkpoints_are_refused_and_nothing_is_lost(sbx):
    maker = founder(Project(sbx))
    maker.sh("echo maker > file")
    maker("checkpoint", "ready")
    assert "--remove ready" in sbx.error("checkpoint", "ready", status=1, code="conflict")
    for words in (["../x"], [".hidden"], ["a b"], ["n" * 64], [], ["x", "--list"]):
        sbx.error("checkpoint", *words, status=2, code="invalid_request")
    assert "ready?" in sbx.error("create", "--from", "raedy", status=1, code="not_found")
    assert "linux" in sbx.error("run", HELLO, "--from", "ready", status=2, code="invalid_request")
    maker("delete")

    file = sbx.home / "checkpoints/ready.json"
    stored, held = json.loads(file.read_text()), layers(sbx)
    file.write_text(json.dumps({**stored, "schema": 2}))
    assert "version" in sbx.error("create", "--from", "ready", status=125, code="unsupported")
    assert "unusable" in sbx("checkpoint", "--list").stdout
    sbx.error("gc", "--older-than", 0, status=125, code="unsupported")
    assert layers(sbx) == held, "what a newer sbx wrote may name any of them"

    file.write_text(json.dumps({**stored, "parts": {"files": ["../../.."]}}))
    assert "damaged" in sbx.error("create", "--from", "ready", status=125, code="internal")
    file.write_text(json.dumps(stored))
    shutil.rmtree(sbx.home / "layers" / stored["parts"]["files"][0])
    assert "has gone" in sbx.error("create", "--from", "ready", status=1, code="not_found")
    sbx("checkpoint", "--remove", "ready")
    assert layers(sbx) == set()


def test_a_checkpoint_from_wine_keeps_an_installed_app_and_its_registry(sbx):
    query = ("exec", "--", "reg", "query", r"HKCU\Software\Sloppy Hello", "/v", "Greeting")
    maker = sbx.json("start")["sandbox"]
    sbx("push", SLOPPY, r"C:\setup.exe")
    sbx("exec", "--", r"C:\setup.exe", "/S")
    program = sbx("exec", r"dir /b /s C:\hello.exe").stdout.splitlines()[-1].strip()
    greeting = sbx(*query).stdout
    sbx("checkpoint", "installed")
    assert sbx(*query).stdout == greeting, "it goes on"

    sbx("exec", "--", "reg", "add", r"HKLM\Software\Later", "/f")
    (fork,) = sbx.json("fork")["sandboxes"]
    sbx("exec", "--sandbox", fork["sandbox"], "--", "reg", "delete", r"HKLM\Software\Later", "/f")
    sbx("exec", "--sandbox", maker, "--", "reg", "query", r"HKLM\Software\Later")
    sbx("stop", "--sandbox", maker)

    result = sbx.json("run", program, "--from", "installed", "--keep")
    assert result["verdict"] == "pass"
    assert (result["clean_machine"], result["from"]) == (False, "installed")
    report = Path(result["report"]).read_text()
    assert "not a clean machine" in report and "checkpoint installed" in report
    assert sbx(*query).stdout == greeting
    sbx("exec", "--", "reg", "query", r"HKLM\Software\Later", status=1)
    sbx("stop")
    other = check_install(sbx, CLEAN, "--from", "installed", verdict="pass", cause="installed")
    assert not other["clean_machine"]

    file = sbx.home / "checkpoints/installed.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "base": "0" * 16}))
    for words in (["start"], ["detonate", HELLO]):
        refusal = sbx.error(*words, "--from", "installed", status=1, code="conflict")
        assert "another base" in refusal
    assert not sbx.json("checkpoint", "--list")["checkpoints"][0]["usable"]
