"""sbx.exe and sandbox-mcp.exe as Windows programs, under Wine."""

import os
import re
import select
import subprocess
from pathlib import Path

from apps import FAULTS, folder_of, judge
from harness import PATIENCE, Sbx
from mcp_client import Client
from windows_host import SBX_EXE, windows_path


def tool_names(client):
    with client.process:
        names = [tool["name"] for tool in client.result("tools/list")["tools"]]
        assert client.close() == 0 and not client.garbage
    return names


def test_it_has_the_same_commands_and_tools(sbx_exe, tmp_path):
    linux = Sbx(tmp_path)
    assert sbx_exe("help", "reference").stdout == linux("help", "reference").stdout
    assert tool_names(Client(sbx_exe)) == tool_names(Client(linux))
    ping = b'{"jsonrpc":"2.0","id":1,"method":"ping"}\r\n'
    answer = sbx_exe(program=SBX_EXE.with_name("sandbox-mcp.exe"), stdin=ping).stdout
    assert '"result":{}' in answer


def test_it_needs_nothing_that_a_clean_windows_lacks(tmp_path):
    for program in [*SBX_EXE.parent.glob("*.exe"), *SBX_EXE.parent.glob("guest/*.exe")]:
        assert Sbx(tmp_path).json("deps", program)["missing"] == []


def test_an_agent_tests_an_app_within_its_roots(sbx_exe, tmp_path):
    folder = folder_of(tmp_path / "día 1", {"app.exe": FAULTS})
    uri = folder.as_uri().replace("file://", "file:///z%3A")
    client = Client(sbx_exe, roots=[uri], env={"SBX_MCP_WAIT": "1h"}, stderr=subprocess.DEVNULL)
    with client.process:
        try:
            client.refusal("run", "denied", path=windows_path(FAULTS))
            app = windows_path(folder / "app.exe")
            answer = client("run", path=app, args="say 日本", keep=True)
            assert (answer["verdict"], answer["process"]["stdout"]) == ("pass", "日本\n")
            assert client("screenshot").picture.size == (1280, 800)
        finally:
            assert client.close() == 0
    assert not list(sbx_exe.home.glob("live/*")), "its sandbox ends with the connection"


def test_a_home_may_be_long_and_in_any_script(sbx_exe, tmp_path):
    home = tmp_path / "é 日本 & co" / ("x" * 150) / ("y" * 150)
    app = folder_of(home.parent / ("z" * 150), {"🙂.exe": FAULTS}) / "🙂.exe"
    options = {"env": {"SBX_HOME": home}, "verdict": "pass", "cause": "exit_code"}
    result = judge(sbx_exe, app, "--args", "exit 0", **options)
    assert Path(result["report"]).is_relative_to(home) and Path(result["report"]).exists()
    shares = sbx_exe.host.log("configuration")[0]["configuration"]["shares"]
    assert all(len(share["HostFolder"]) < 200 for share in shares)
    assert not list(home.glob("live/*")) + list(sbx_exe.host.app_data.glob("Local/sbx/sbx-*"))


def test_a_console_is_spoken_to_in_any_script(sbx_exe):
    sbx_exe("start")
    sbx_exe("push", FAULTS)
    ours, theirs = os.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    words = ["exec", "--", r"C:\apps\faults.exe", "say", "Größe日本", "cat"]
    shown = b""

    def await_text(text, times):
        nonlocal shown
        while re.sub(r"\x1b\[[?\d;]*\w", "", shown.decode(errors="replace")).count(text) < times:
            assert select.select([ours], [], [], PATIENCE)[0], shown
            shown += os.read(ours, 4096)

    with sbx_exe.spawn(*words, **ends), open(ours, "wb", 0) as keyboard, open(theirs):
        try:
            await_text("Größe日本", 1)
            keyboard.write("жé\r".encode())
            await_text("жé", 2)  # as it is typed, and back from the guest
        finally:
            sbx_exe("stop")


def test_doctor_finds_windows_own_programs_and_changes_nothing(sbx_exe):
    def checks(**options):
        env = {"SBX_WSB": None, "SBX_HOME": None}
        result = sbx_exe.json("doctor", env=env, status=1, **options)
        return {check["name"]: check for check in result["checks"]}

    before = set(sbx_exe.host.app_data.rglob("*"))
    bare = checks()
    assert bare["home"]["detail"] == r"C:\users\user\AppData\Local\sbx"
    assert "Enable-WindowsOptionalFeature" in bare["feature"]["remedy"]
    assert set(sbx_exe.host.app_data.rglob("*")) == before

    launcher = sbx_exe.host.install("windows/system32/WindowsSandbox.exe")
    older = checks()
    assert older["feature"]["status"] == "ok"
    assert older["launcher"]["detail"].endswith(r"system32\WindowsSandbox.exe")
    alias = sbx_exe.host.install("users/user/AppData/Local/Microsoft/WindowsApps/wsb.exe")
    assert checks()["launcher"]["detail"].endswith(r"WindowsApps\wsb.exe")
    assert "Microsoft Store" in checks(faults=["broken"])["launcher"]["remedy"]
    assert sbx_exe.host.runs("wsb.exe") == [["--version"]] * 2
    launcher.unlink()
    alias.unlink()
