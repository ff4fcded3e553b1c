"""`sbx detonate`. It always runs in a network namespace of its own, which leads nowhere."""

import hashlib
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from apps import FAULTS, IMITATION, both_widths, dotnet_framework_image, folder_of, program
from harness import HELLO, ROOT, descendants, wait_until
from hosts import IS_ROOT, in_namespaces

ADDRESS = "192.0.2.1"
TUN = "mount -t tmpfs -o mode=755 tun /dev/net; mknod -m 666 /dev/net/tun c 10 200" * IS_ROOT
HOST = in_namespaces(f"ip link set lo up; ip address add {ADDRESS}/32 dev lo\n{TUN}", "--net")
AIMED = ["--args", f"planted.invalid {ADDRESS} 8080"]
STATUS_OF = {"observed": 0, "inconclusive": 3}
PACKAGE = """<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="*" Name="Quiet" Version="1.0" Manufacturer="sbx" Language="1033"
         UpgradeCode="6F1B7E0C-52A1-4B0B-9C57-0D6B0E1D7A11">
<Package/><Media Id="1" Cabinet="a.cab" EmbedCab="yes"/>
<Directory Id="TARGETDIR" Name="SourceDir"><Directory Id="ProgramFilesFolder">
<Component Id="c" Guid="6F1B7E0C-52A1-4B0B-9C57-0D6B0E1D7A12"><File Id="f" Source="hello.exe"/>
</Component></Directory></Directory>
<Feature Id="all"><ComponentRef Id="c"/></Feature></Product></Wix>"""


def detonate(sbx, file, *words, verdict="observed", **options):
    result = sbx.json("detonate", file, *words, status=STATUS_OF[verdict], prefix=HOST, **options)
    assert result["verdict"] == verdict, result["reason"]
    assert verdict == "observed" or "no findings" not in Path(result["report"]).read_text()
    return result


def script(sbx, name, text):
    (sbx.folder / name).write_bytes(text.replace("\n", "\r\n").encode())
    return name


def found(result, rule):
    return " ".join(each["text"] for each in result["findings"] if each["rule"] == rule)


def names(processes):
    return [each["image"].rpartition("\\")[2].lower() for each in processes]


def check_planted_actions(result):
    for rule in ("autorun", "startup_folder", "task", "service", "runnable_file", "system_tool"):
        assert "SbxImitation" in found(result, rule), rule
    changed = [each["kind"] for each in result["changes"] if "SbxImitation" in each["path"]]
    assert {"autorun", "file", "service", "task"} <= set(changed)
    assert [each["name"] for each in result["lookups"]] == ["planted.invalid"]
    assert [(each["address"], each["port"]) for each in result["connections"]] == [(ADDRESS, 8080)]
    assert "planted.invalid" in found(result, "lookup") and ADDRESS in found(result, "connection")
    assert "This is only an imitation" in [each["title"] for each in result["windows"]]
    assert result["processes"][-1]["command_line"].endswith("/c rem SbxImitation")
    levels = [each["level"] for each in result["findings"]]
    assert levels == sorted(levels, key=["high", "medium", "low"].index)


@both_widths
def test_the_imitation_shows_all_that_it_planted(sbx, bits):
    file = IMITATION.with_name("imitation32.exe") if bits == 32 else IMITATION
    result = detonate(sbx, file, *AIMED, env={"SBX_NETWORK": "on"})
    check_planted_actions(result)
    assert (result["network"], result["cause"]) == ("off", "ended")
    root, *children = result["processes"]
    assert root["image"].endswith(f"\\Downloads\\{file.name}") and root["exit_code"] == 0
    assert [each["parent"] for each in children] == [root["pid"]] * 2
    assert result["lookups"][0]["pid"] == result["connections"][0]["pid"] == root["pid"]
    assert "svchost.exe" in names(result["others"]["processes"])
    moments = [each["text"].split()[0] for each in result["timeline"]]
    assert moments == ["started"] * 3 + ["looked", "tried", "showed"], result["windows"]
    assert len(result["screenshots"]) >= 2

    assert result["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    for report in ("report", "report_html"):
        text = Path(result[report]).read_text()
        for words in (result["sha256"], "planted.invalid", "svchost.exe", "Process tree"):
            assert words in text
        for caveat in ("does not make a file safe", "fool the observer", "namespace and not a VM"):
            assert caveat in text


def test_so_does_the_powershell_one(sbx, powershell):
    file = ROOT / "samples/imitation/imitation.ps1"
    result = detonate(sbx, file, *AIMED, "--network", "firewall", env=powershell)
    check_planted_actions(result)
    assert result["connections"][0]["blocked"] and result["lookups"][0]["blocked"]
    assert f"{ADDRESS}:8080" in [each["destination"] for each in result["blocked"]]

    lacking = script(sbx, "a.ps1", "try { get-wmiobject Win32_Process } catch {}")
    result = detonate(sbx, lacking, verdict="inconclusive", env=powershell)
    assert "called get-wmiobject" in result["reason"] and "\x1b" not in result["reason"]


def test_damage_shows_in_the_terminal(sbx):
    file = script(sbx, "a.cmd", "@del C:\\windows\\win.ini\n@echo x> C:\\windows\\system.ini\n")
    shown = sbx("detonate", file, prefix=HOST).stdout
    assert "2 findings (2 high)" in shown and "0 added, 1 modified, 1 removed" in shown


def test_an_agent_can_do_it(sbx, connect):
    folder = folder_of(sbx.folder / "mail", {"a.cmd": b"reg query HKCU"})
    answer = connect(cwd=folder, prefix=HOST)("detonate", path="a.cmd")
    assert "reg query" in found(answer, "system_tool")
    assert "does not make a file safe" in answer.text


def test_the_briefest_children_and_the_longest_lines_are_there(sbx):
    long = "Ж" * 40 + "x" * 3000
    shutil.copy(program("faults", 32), sbx.folder / "a b.EXE")
    result = detonate(sbx, "a b.EXE", "--args", f"debugger pump 3000 say {long}")
    assert result["processes"][0]["command_line"].endswith(long)
    assert result["process"]["stdout"].startswith("debugger 0")
    assert result["findings"] == result["changes"] == [] and "not make it safe" in result["reason"]

    lines = "".join(f"cmd /c rem {i}\n" for i in range(30))
    result = detonate(sbx, script(sbx, "many.bat", f"@echo off\n{lines}del %0\n"))
    assert [each["command_line"].split()[-1] for each in result["processes"][1:]] == [
        str(i) for i in range(30)
    ]
    assert "many.bat" in found(result, "self_removal")


@pytest.mark.parametrize("network", ["off", "on"])
def test_a_service_of_its_own_is_waited_for_and_its_datagram_seen(sbx, network):
    result = detonate(sbx, program("dropper"), "--args", ADDRESS, "--network", network)
    assert names(result["processes"]) == ["dropper.exe", "dropped.exe"]
    assert result["cause"] == "ended" and "dropped.exe" in found(result, "dropped_program")
    (sent,) = result["connections"]
    assert (sent["address"], sent["protocol"], sent["blocked"]) == (
        ADDRESS,
        "udp",
        network == "off",
    )


def test_watching_ends_at_the_duration(sbx):
    result = detonate(sbx, FAULTS, "--args", "stay", "--duration", "2", "--every", "400ms")
    assert result["cause"] == "duration" and result["processes"][0]["running"]
    assert len(result["screenshots"]) >= 2 and all(
        map(Path.exists, map(Path, result["screenshots"]))
    )


def test_full_watches_on(sbx):
    result = detonate(sbx, script(sbx, "a.cmd", "@rem"), "--full", "--duration", "2")
    watching, looking = result["steps"][-2:]
    assert looking["at_ms"] - watching["at_ms"] >= 2000 and result["cause"] == "ended"


def test_a_package_installs_silently(sbx):
    folder_of(sbx.folder, {"hello.exe": HELLO, "a.wxs": PACKAGE.encode()})
    subprocess.run(["wixl", "-o", "a.msi", "a.wxs"], cwd=sbx.folder, check=True)
    result = detonate(sbx, "a.msi")
    assert "hello.exe" in found(result, "runnable_file") and found(result, "program")
    assert result["windows"] == []


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.js", 'new ActiveXObject("WScript.Shell").Run("reg query HKCU", 0, true)'),
        ("a.vbs", 'CreateObject("WScript.Shell").Run "reg query HKCU", 0, True'),
    ],
)
def test_scripts_go_through_wscript(sbx, name, text):
    result = detonate(sbx, script(sbx, name, text))
    assert names(result["processes"]) == ["wscript.exe", "reg.exe"]
    assert [each["rule"] for each in result["findings"]] == ["system_tool"]
    assert result["changes"] == []


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("a.js", "nothing.here()", "died on an error"),
        ("a.vbs", 'On Error Resume Next\nCreateObject "No.Such"\n', "cannot create"),
        ("a.jse", "1", "Wine cannot run"),
        ("a.VBE", "1", "Wine cannot run"),
        ("a.wsf", "<job/>", "Wine cannot run"),
        ("a.hta", "<html/>", "mshta.exe ran, but"),
        ("a.cmd", "@bitsadmin /list 2>nul\n@exit 0", "tried to start bitsadmin"),
        ("a.bat", "@wmic os call nothing\n@exit 0", "not supported"),
        ("a.cmd", "@powershell -Command 1", "sbx runtime add powershell"),
        ("a.ps1", "1", "sbx runtime add powershell"),
    ],
)
def test_what_wine_cannot_run_is_inconclusive(sbx, name, text, words):
    sbx.use_own_cache()
    result = detonate(sbx, script(sbx, name, text), verdict="inconclusive")
    assert result["cause"] == "backend_limit" and words in f"{result['reason']} {result['hint']}"
    assert result["caveats"] and result["sha256"]


def test_so_is_a_program_that_could_not_run_its_course(sbx):
    folder_of(sbx.folder, {"managed.exe": dotnet_framework_image()})
    assert ".NET" in detonate(sbx, "managed.exe", verdict="inconclusive")["reason"]
    assert detonate(sbx, FAULTS, "--args", "crash", verdict="inconclusive")["cause"] == "crash"


def test_what_was_recorded_outlasts_the_guest(sbx):
    file = script(sbx, "a.cmd", "reg query HKCU\ntaskkill /f /im sbx-guest.exe\n")
    result = detonate(sbx, file, verdict="inconclusive")
    assert "watching ended early" in result["reason"]
    assert names(result["processes"]) == ["cmd.exe", "reg.exe", "taskkill.exe"]


def test_and_an_interruption(sbx):
    with sbx.spawn("detonate", FAULTS, "--args", "start cmd.exe stay", prefix=HOST) as process:
        log = wait_until(lambda: list(sbx.home.glob("runs/*/audit.jsonl")), "it boots")[0]
        wait_until(lambda: "cmd.exe stay" in " ".join(descendants().values()), "it runs")
        wait_until(lambda: '"method":"launch"' in log.read_text(), "its start is known")
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode != 0
    assert "inconclusive" in log.with_name("out").joinpath("report.md").read_text()


@pytest.mark.parametrize(
    "name, contents, flags, words",
    [
        ("a.pdf", b"%PDF", [], ".hta"),
        ("a.exe", b"#!/bin/sh\n", [], "a.exe"),
        ("a.msi", b"text", [], "not a Windows Installer package"),
        ("a%20b.cmd", b"@rem", [], "rename"),
        ("a.js", b"", [], "empty"),
        ("a.js", b"1", ["--duration", "0"], "nothing would be seen"),
        ("a.js", b"1", ["--every", "1ms"], "screenshots"),
    ],
)
def test_bad_input_is_refused_before_anything_boots(sbx, name, contents, flags, words):
    folder_of(sbx.folder, {name: contents})
    assert words in sbx.error("detonate", name, *flags, status=2, code="invalid_request")
    assert not sbx.home.exists()
