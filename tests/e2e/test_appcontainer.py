"""The appcontainer backend under Wine, which has no AppContainers.

The real sbx.exe must run nothing there. sbx-double.exe is the same program with doubles of the
calls that Wine lacks (tests/container_double). It shows what Windows is asked, and confines
nothing.
"""

import json
import re
import shutil

import pytest

from harness import BUILD, wait_until
from windows_host import SBX_EXE, windows_path

ORIGINAL_LIST = "(D;;FW;;;BG)(A;;FR;;;BU)(A;OICIID;FA;;;SY)"
KILL_ON_CLOSE, DIE_ON_EXCEPTION, JOB_MEMORY, ACTIVE_PROCESSES = 0x2000, 0x400, 0x200, 0x8


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my app é"
    folder.mkdir()
    (folder / "note.txt").write_text("hello")
    return folder


@pytest.fixture
def double(sbx_exe, tmp_path):
    (tmp_path / "bin/guest").mkdir(parents=True)
    (tmp_path / "double").mkdir()
    shutil.copy(SBX_EXE.with_name("guest") / "sbx-guest.exe", tmp_path / "bin/guest")
    sbx_exe.program = shutil.copy(BUILD / "windows/tests/sbx-double.exe", tmp_path / "bin/sbx.exe")
    sbx_exe.env["CONTAINER_DOUBLE"] = tmp_path / "double"
    shutil.rmtree(sbx_exe.host.app_data / "Local/sbx/appcontainer", ignore_errors=True)
    return sbx_exe


def calls(sbx, *names):
    log = sbx.folder / "double/log.jsonl"
    entries = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    return [entry for entry in entries if entry["call"] in names]


def lists(sbx):
    """Each path's latest access list, without its flags."""
    changes = calls(sbx, "set_here", "set_below")
    return {entry["path"]: entry["list"][entry["list"].index("(") :] for entry in changes}


def escape_to(marker):
    return "--", "cmd", "/c", "copy", "note.txt", marker


def test_sbx_exe_runs_nothing_where_it_cannot_confine(sbx_exe, project, tmp_path):
    marker = tmp_path / "ran"
    switches = {"CONTAINER_DOUBLE": tmp_path, "SBX_PROCESS_BACKEND": "appcontainer"}
    for words in (["job"], ["create", "--workspace", project]):
        words += ["--workspace-mode", "direct", *escape_to(marker)]
        options = {"cwd": project, "env": switches, "status": 125, "code": "unsupported"}
        assert "no AppContainers" in sbx_exe.error(*words, **options)
    assert not marker.exists() and not list(sbx_exe.home.glob("runs/*"))
    assert b"CONTAINER_DOUBLE" not in SBX_EXE.read_bytes()

    report = sbx_exe.json("doctor", "--backend", "appcontainer", "--selftest", status=1)
    assert report["usable"] == [] and {row["status"] for row in report["selftest"]} == {"not_run"}


@pytest.mark.parametrize(
    "part, words",
    [
        ("firewall", "Firewall service"),
        ("lists", "does not keep the permissions"),
        ("attribute", "cannot ask for an AppContainer"),
        ("token", "outside its AppContainer"),
    ],
)
def test_each_thing_that_wine_lacks_stops_it_alone(double, project, tmp_path, part, words):
    options = {"cwd": project, "env": {"CONTAINER_DOUBLE_LACKS": part}}
    marker = tmp_path / "ran"
    assert words in double.error(
        "job", *escape_to(marker), status=125, code="unsupported", **options
    )
    assert not marker.exists() and calls(double, "resume") == []
    assert len(calls(double, "create_process")) == (part == "token")
    assert not list(double.folder.glob("double/sbx.*")), "no profile stays"


def test_a_job_with_a_shim_limits_and_changes(double, project, tmp_path):
    tools = tmp_path / "node"
    (tools / "node_modules").mkdir(parents=True)
    (tools / "npm").write_text("#!/bin/sh")
    shim = ["@echo off", "echo %1 %2 [%KEY%] [%OTHER%]", "copy note.txt made.txt >nul", "exit /b 3"]
    (tools / "npm.cmd").write_text("\r\n".join(shim))
    env = {"WINEPATH": tools, "KEY": "s3cret-value", "OTHER": "private"}
    limits = ["--memory-mib", "512", "--pids", "20", "--cpu-millis", "100"]
    words = ["--preset", "node-dev", "--secret", "KEY", *limits, "--", "npm", "test", "a&b"]
    result = double.json("job", *words, cwd=project, env=env, status=3)

    assert (result["backend"], result["workspace"]["mode"]) == ("appcontainer", "copy")
    assert result["stdout"].strip() == 'test "a&b" [***] []' and result["unenforced"] == []
    assert [change["path"] for change in result["changes"]] == ["made.txt"]
    assert not (project / "made.txt").exists()
    double("apply", cwd=project)
    assert (project / "made.txt").read_text() == "hello"

    names = "create_profile", "limit_job", "limit_cpu", "mitigate", "create_process", "resume"
    _, job, cpu, process, _ = calls(double, *names)
    assert job["flags"] == KILL_ON_CLOSE | DIE_ON_EXCEPTION | JOB_MEMORY | ACTIVE_PROCESSES
    assert (job["memory"], job["processes"], cpu["flags"]) == (512 << 20, 21, 5)
    assert process["suspended"] and process["container"] not in process["permissions"]
    assert "\\sbx-" in process["desktop"] and "S-1-15-3-1" not in process["capabilities"]
    entry = re.search(
        r"\(A;OICI;0x1200a9;;;([-S\d]+)\)\(A;OICIID", lists(double)[windows_path(tools)]
    )
    assert entry[1] in process["capabilities"] and windows_path(project) not in lists(double)


def test_a_live_sandbox_a_kill_and_gc(double, project):
    startup = ["--", "cmd", "/c", "copy", "note.txt", "started.txt"]
    double("create", "--workspace", project, "--workspace-mode", "direct", *startup)
    wait_until((project / "started.txt").exists, "its start-up command has run")
    failed = double.json("exec", "echo Access is denied.& exit 5", status=5)
    assert "--rw PATH" in failed["notes"][-1]
    assert "A;OICI;0x1301bf;" in lists(double)[windows_path(project)]
    assert double.json("gc")["grants_revoked"] == []

    double.host.kill("__supervise")
    wait_until(lambda: not double.host.processes("sbx-guest.exe"), "the guest has died with it")
    done = double.json("gc")
    assert {"path": str(project), "access": "write"} in done["grants_revoked"]
    lasting = {text for path, text in lists(double).items() if not re.search(r"\\\d{8}-", path)}
    assert lasting == {ORIGINAL_LIST} and not list(double.folder.glob("double/sbx.*"))


def test_policy_that_it_cannot_enforce_is_refused(double, project):
    def refusal(*words, code="unsupported"):
        return double.error("job", *words, "--", "cmd", cwd=project, status=125, code=code)

    assert "allowlist" in refusal("--allow", "localhost:1", "--network", "allowlist")
    assert "profile" in refusal("--workspace", r"C:\USERS\user\.", code="denied")
    assert "cannot be hidden" in refusal("--workspace-mode", "direct", "--deny", "*.TXT")
    assert calls(double, "set_here", "set_below", "create_profile") == []


def test_the_self_test_sees_that_the_double_confines_nothing(double):
    report = double.json("doctor", "--backend", "appcontainer", "--selftest", status=1)
    checks = {check["name"]: check for check in report["checks"]}
    assert "icacls C:\\ /grant" in checks["roots"]["remedy"] and checks["trial"]["status"] == "ok"
    rows = {row["name"]: row for row in report["selftest"]}
    failed = {name for name, row in rows.items() if row["status"] == "failed"}
    walls = "view of the host", "writes to the host", "workspace modes", "process limit"
    assert failed == {f"job's {wall}" for wall in walls}, rows
    assert all(rows[name]["result"]["exit_code"] == 0 for name in failed)
    assert rows["job's changes"]["status"] == rows["job's denied files"]["status"] == "pass"


def test_the_gate_holds_a_command_for_a_listener(double, project):
    double("create", "--workspace", windows_path(project), "--workspace-mode", "direct")
    with double.spawn("approvals", "--watch") as watcher:
        try:
            assert b"Listening" in watcher.stderr.readline()
            with double.spawn("exec", "--cmd", "del /s /q *.txt") as asker:
                approval = re.search(r"\((\w+)\)", watcher.stderr.readline().decode())[1]
                double("deny", approval)
                assert asker.wait() == 126
        finally:
            watcher.kill()
    assert (project / "note.txt").exists()
    evaluation = double.json("eval", "--judge", 'find "recursive_delete"')
    assert evaluation["verdict"] == "blocked" and "del /s" in evaluation["judge"]["opinion"]
