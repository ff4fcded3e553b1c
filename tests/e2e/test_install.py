"""sbx install-test"""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from apps import CMD_OBEYS_CONDITIONS, FAULTS, judge, program
from harness import FOREIGN, HELLO, ROOT
from installers import CLEAN, CURRENT_VERSION, PLANTED, SLOPPY
from installers import batch, check_install, msi, nsis, paths

SAMPLES = ROOT / "samples/installers"
WIZARD = FOREIGN / "win32/win32-loader.exe"
ENTRY = rf"{CURRENT_VERSION}\Uninstall\Acme"
REMOVE = f'RMDir /r "C:\\Acme Tools"\nDeleteRegKey HKLM {ENTRY}'


def acme(sbx, install="", uninstall=REMOVE, name="set up.exe"):
    """A per-machine NSIS installer, whose UninstallString has a space and no quotes."""
    steps = rf"""
        SetOutPath "C:\Acme Tools"
        File {HELLO}
        WriteUninstaller "C:\Acme Tools\remove.exe"
        WriteRegStr HKLM {ENTRY} DisplayName Acme
        WriteRegStr HKLM {ENTRY} UninstallString "C:\Acme Tools\remove.exe"
        {install}"""
    return nsis(sbx.folder / name, steps, uninstall)


def passes(sbx, *words):
    return check_install(sbx, *words, verdict="pass", cause="installed")


def fails(sbx, *words, cause):
    return check_install(sbx, *words, verdict="fail", cause=cause)


def test_the_clean_sample_leaves_nothing(sbx):
    result = passes(sbx, CLEAN, "--fail-on-leftovers", "--test", SAMPLES / "greet.sbx")
    assert result["leftovers"] == result["damaged"] == []
    assert result["program"] == r"C:\Program Files\Hello\hello.exe"
    assert {("file", result["program"]), ("registry", r"HKLM\Software\Hello")} < paths(
        result["added"]
    )
    assert [(each["name"], each["version"]) for each in result["programs"]] == [("Hello", "1.0.0")]
    assert [each["image"] for each in result["left_running"]] == [result["program"]]
    assert result["noise"] and result["added_noise"]
    for command in result["commands"]:
        assert command["errors"] == [] and b"Action start" in Path(command["log"]).read_bytes()


def test_the_sloppy_sample_leaves_what_it_planted(sbx):
    result = passes(sbx, SLOPPY)
    assert paths(result["leftovers"]) == PLANTED and result["damaged"] == []
    assert result["installer"] == "NSIS"
    report = Path(result["report"]).read_text().split("## Leftovers")[1].split("##")[0]
    assert report.count("| added |") == 3


def test_leftovers_fail_on_request_unless_excluded(sbx):
    flags = ["--fail-on-leftovers", "--exclude", r"%APPDATA%\Sloppy Hello", "--junit", "j.xml"]
    shown = sbx("install-test", SLOPPY, *flags, status=1).stdout
    assert shown.startswith("FAIL") and "2 leftovers" in shown and "settings.ini" not in shown
    case = ElementTree.parse(sbx.folder / "j.xml").find(".//testcase")
    assert case.find("failure").get("type") == "leftovers"
    assert r"Run\SloppyHello" in case.find("system-out").text


def test_the_sloppy_script_needs_and_gets_a_real_powershell(sbx, powershell):
    sbx.use_own_cache()
    script = SAMPLES / "sloppy.ps1"
    result = check_install(sbx, script, verdict="inconclusive", cause="backend_limit")
    assert "sbx runtime add powershell" in result["hint"]
    shutil.rmtree(sbx.env["SBX_CACHE"])

    sbx.env.update(powershell)
    test = sbx.folder / "test.ps1"
    test.write_text(r'if (-not (Test-Path "$env:SBX_INSTALL_DIR\hello.cmd")) { throw "missing" }')
    result = passes(sbx, script, "--test", test)
    assert paths(result["leftovers"]) == PLANTED and result["damaged"] == []


def test_a_scripts_errors_are_heeded(sbx, powershell):
    sbx.env.update(powershell)
    script = sbx.folder / "it's [1].ps1"
    script.write_text(
        r"""param($Text, [switch]$Loud)
        "<$Text> $Loud $((date).GetType().Name)"
        Copy-Item C:\nope.exe C:\acme.exe
        cmd /c "echo failed> %TEMP%\setup.log & exit 5"
        """
    )
    shown = sbx("install-test", script, "--args", '-Loud -Text "$a; b\'s"', status=1).stdout
    assert "installed nothing" in shown and "<$a; b's> True DateTime" in shown
    assert any("note" in line and "Cannot find path" in line for line in shown.splitlines())

    script.write_text("try { Register-ScheduledTask Acme } catch { exit 7 }")
    result = check_install(sbx, script, verdict="inconclusive", cause="backend_limit")
    assert "Register-ScheduledTask" in result["reason"] and result["commands"][0]["exit_code"] == 7


def test_provisioning_that_lacks_a_command_is_inconclusive(sbx, powershell):
    sbx.env.update(powershell)
    script = sbx.folder / "prepare.ps1"
    script.write_text("Register-ScheduledTask Acme; exit 0")
    words = (FAULTS, "--args", "exit 0", "--offline", "--provision", script)
    result = judge(sbx, *words, verdict="inconclusive", cause="backend_limit")
    assert "prepare.ps1 called Register-ScheduledTask" in result["reason"]


def test_a_wizard_is_reported_as_waiting_on_a_dialog(sbx):
    result = fails(sbx, WIZARD, "--offline", "--timeout", "6", "--keep", cause="dialog")
    assert 'Button "OK"' in result["control_tree"] and result["commands"][0]["timed_out"]
    assert len(Image.open(result["screenshots"][-1]).getcolors(1 << 24)) > 5
    assert sbx.json("windows")["windows"] == []


def test_a_slow_uninstaller_is_waited_for_and_damage_is_named(sbx):
    install = rf"""
        Delete C:\windows\system.ini
        WriteINIStr C:\windows\win.ini acme was here
        WriteRegStr HKLM {ENTRY} DisplayIcon "C:\Acme Tools\hello.exe,0"
        Exec '"C:\Acme Tools\hello.exe"'"""
    test = batch(
        sbx.folder / "test.cmd",
        r'if not "%SBX_INSTALL_DIR%" == "C:\Acme Tools" exit 1',
        r'if not "%SBX_PROGRAM%" == "C:\Acme Tools\hello.exe" exit 2',
    )
    result = passes(sbx, acme(sbx, install, f"Sleep 1500\n{REMOVE}"), "--test", test)
    assert result["leftovers"] == []
    assert {(each["change"], each["path"]) for each in result["damaged"]} == {
        ("removed", r"C:\windows\system.ini"),
        ("modified", r"C:\windows\win.ini"),
    }
    assert [each["stopped"] for each in result["left_running"]] == [True]


def test_an_entry_that_survives_fails(sbx):
    setup = acme(sbx, uninstall='RMDir /r "C:\\Acme Tools"')
    result = fails(sbx, setup, "--uninstall-args", "/S /extra", cause="entry_survived")
    assert result["commands"][1]["command"] == r'"C:\Acme Tools\remove.exe" /S /extra'
    assert "program" in {each["kind"] for each in result["leftovers"]}


def test_the_status_of_an_uninstallers_copy_counts(sbx):
    setup = acme(sbx, uninstall=f"Sleep 500\n{REMOVE}\nSetErrorLevel 7")
    assert "code 7" in fails(sbx, setup, cause="exit_code")["reason"]


def test_a_failed_test_fails_and_the_rest_still_runs(sbx):
    test = batch(sbx.folder / "test.cmd", "echo broken", "exit 3")
    result = fails(sbx, SLOPPY, "--test", test, cause="test")
    assert paths(result["leftovers"]) == PLANTED


def test_a_forgotten_runtime_fails_the_test(sbx):
    install = rf"""
        File /oname=app.exe {program("needs_runtime")}
        WriteRegStr HKLM {ENTRY} DisplayIcon "C:\Acme Tools\app.exe"
        """
    test = batch(sbx.folder / "test.cmd", '"%SBX_PROGRAM%"')
    result = fails(sbx, acme(sbx, install), "--test", test, cause="missing_dependency")
    assert "vcruntime140.dll" in result["reason"].lower()


@pytest.mark.parametrize(
    "lines, verdict, cause",
    [
        (["exit 0"], "fail", "nothing_installed"),
        (["mkdir C:\\Acme"], "fail", "no_uninstaller"),
        (
            ["mkdir C:\\Acme || exit 1"],
            *(
                ("fail", "no_uninstaller")
                if CMD_OBEYS_CONDITIONS
                else ("inconclusive", "backend_limit")
            ),
        ),
        (["mkdir C:\\Acme", "netsh advfirewall"], "inconclusive", "backend_limit"),
        (
            [rf"reg add HKCU\{ENTRY} /f /v UninstallString /d C:\gone.exe"],
            "fail",
            "cannot_start",
        ),
    ],
)
def test_scripts_that_do_not_do_the_job(sbx, lines, verdict, cause):
    check_install(sbx, batch(sbx.folder / "install.cmd", *lines), verdict=verdict, cause=cause)


def test_an_installer_that_crashes(sbx):
    assert (
        fails(sbx, FAULTS, "--args", "crash", cause="crash")["crashes"][0]["code"] == "0xC0000005"
    )


def test_another_way_to_uninstall_and_a_reboot(sbx):
    setup = batch(sbx.folder / "install.cmd", r"mkdir C:\Acme", r"echo %1>C:\Acme\a", "exit 3010")
    result = passes(sbx, setup, "--args", "-x", "--uninstall", 'rmdir /s /q "%SBX_INSTALL_DIR%"')
    assert len(result["added"]) == 2 and result["leftovers"] == []
    assert "reboot" in result["notes"][-1]
    result = passes(sbx, setup, "--uninstall", "none")
    assert len(result["commands"]) == 1 and result["leftovers"] == []


def test_a_packages_errors_are_quoted(sbx):
    condition = '<Condition Message="Acme needs a licence key.">KEY OR Installed</Condition>'
    package = msi(sbx.folder / "needs key.msi", extra=condition)
    result = fails(sbx, package, cause="exit_code")
    assert "1603" in result["reason"]
    assert "LaunchConditions" in result["commands"][0]["errors"][0]
    assert "LaunchConditions" in Path(result["report_html"]).read_text()
    passes(sbx, package, "--args", 'KEY="a b"')


def test_upgrades(sbx):
    good = msi(sbx.folder / "good.msi", "2.0.0")
    result = passes(sbx, good, "--upgrade-from", CLEAN, "--fail-on-leftovers")
    assert [each["version"] for each in result["programs"]] == ["2.0.0"]

    beside = msi(sbx.folder / "beside.msi", "2.0.0", upgrades=False)
    result = fails(sbx, beside, "--upgrade-from", CLEAN, cause="duplicate_entries")
    assert [each["version"] for each in result["duplicates"]] == ["1.0.0"]


def test_bad_input_boots_nothing(sbx):
    for name in "setup.msi", "setup.exe", "setup.zip":
        (sbx.folder / name).write_text("not an installer")
        assert name in sbx.error("install-test", name, status=2, code="invalid_request")
    for flags in (
        ["--uninstall", "none", "--fail-on-leftovers"],
        ["--uninstall", "del x", "--uninstall-args", "/S"],
        ["--upgrade-from", "setup.msi"],
        ["--exclude", "logs"],
    ):
        sbx.error("install-test", CLEAN, *flags, status=2, code="invalid_request")
    assert not list(sbx.home.glob("runs/*"))


def test_from_mcp(sbx, connect):
    (sbx.folder / "work").mkdir()
    shutil.copy(SLOPPY, sbx.folder / "work")
    agent = connect(cwd=sbx.folder / "work")
    answer = agent("install_test", path="sloppy.exe", fail_on_leftovers=True, fails=True)
    assert paths(answer["leftovers"]) == PLANTED and "settings.ini" in answer.text
    agent.refusal("install_test", "denied", path="sloppy.exe", upgrade_from=str(CLEAN))
