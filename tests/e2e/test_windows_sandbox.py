"""The windows-sandbox backend, against the double. test_contract.py has what all backends share."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from apps import FAULTS, judge
from harness import HELLO, ROOT, wait_until
from windows_host import LAUNCHER, SbxExe, windows_path

SAFE = {
    "ClipboardRedirection": "Disable",
    "ProtectedClient": "Enable",
    "AudioInput": "Disable",
    "VideoInput": "Disable",
    "PrinterRedirection": "Disable",
}
BY_FILE = {"SBX_WSB": LAUNCHER}
both_routes = pytest.mark.parametrize("route", [{}, BY_FILE], ids=["wsb.exe", ".wsb file"])


@pytest.fixture(scope="module", autouse=True)
def launcher(windows):
    windows.install("tools/WindowsSandbox.exe")


def verbs(sbx):
    return [words[0] for words in sbx.host.runs("wsb.exe")]


def configuration(sbx):
    return sbx.host.log("configuration")[-1]["configuration"]


def machine_runs(sbx):
    return bool(sbx.host.processes("WindowsSandboxClient"))


def listed(sbx):
    return json.loads(sbx.wsb("list", "--raw").stdout)["WindowsSandboxEnvironments"]


def ends(sbx, sandbox):
    """Waits for the sandbox's end, and gives the reason."""
    wait_until(lambda: not list(sbx.home.glob("live/*")), "the sandbox has ended")
    return sbx.audit(sandbox)[-1]["reason"]


def fails_to_start(sbx, *words, code, **options):
    text = sbx.error("start", *words, status=1 if code == "conflict" else 125, code=code, **options)
    assert not machine_runs(sbx) and not list(sbx.home.glob("live/*"))
    return text


def records(sbx):
    return list(sbx.host.app_data.glob("Local/sbx/windows-sandbox.json"))


@pytest.mark.parametrize("network", ["off", "firewall", "on"])
def test_the_sample_passes_in_each_network_mode(sbx_exe, network):
    words = [HELLO, "--test", ROOT / "samples/hello/greet.sbx", "--network", network]
    result = judge(sbx_exe, *words, verdict="pass", cause="test")
    unenforced = [text.split(":")[0] for text in result["unenforced"]]
    assert result["network"] == network
    assert unenforced == {"off": [], "firewall": ["firewall"], "on": ["link-local"]}[network]
    assert (configuration(sbx_exe)["Networking"] == "Disable") == (network == "off")
    blocked = any("blockoutbound" in " ".join(words) for words in sbx_exe.host.runs("netsh.exe"))
    assert blocked == (network == "firewall")
    assert verbs(sbx_exe)[:2] + verbs(sbx_exe)[-2:] == ["list", "start", "stop", "list"]
    assert not records(sbx_exe)


@pytest.mark.parametrize(
    "network, fault, words",
    [
        ("off", "has-adapter", 'the network adapter "Ethernet"'),
        ("on", "no-adapter", "no network adapter"),
        ("firewall", "firewall-open", "lets connections out"),
        ("firewall", "true-answer", "no network adapter"),
    ],
)
def test_a_wrong_answer_about_the_network_aborts_the_start(sbx_exe, network, fault, words):
    run = ["run", HELLO, "--network", network]
    assert words in sbx_exe.error(*run, faults=[fault], status=125, code="unsupported")
    (sandbox,) = [path.name for path in sbx_exe.home.glob("runs/*")]
    events = [entry["event"] for entry in sbx_exe.audit(sandbox)]
    assert events == ["starting", "start_failed", "stopped"] and not machine_runs(sbx_exe)


def test_the_defaults_share_nothing_but_two_folders(sbx_exe):
    status = sbx_exe.json("start", faults=["true-answer"])
    given = configuration(sbx_exe)
    assert given.items() >= {**SAFE, "vGPU": "Default"}.items()
    assert "MemoryInMB" not in given and "Command" not in given
    shares = {share["SandboxFolder"]: share for share in given["shares"]}
    assert {folder: share["ReadOnly"] for folder, share in shares.items()} == {
        r"C:\sbx\in": "true",
        r"C:\sbx\out": "false",
    }
    (stage,) = sbx_exe.home.glob(f"live/{status['sandbox']}/sbx-*")
    assert shares[r"C:\sbx\out"]["HostFolder"] == windows_path(stage / "out")
    assert sorted(path.name for path in (stage / "in").iterdir()) == [
        "mail",
        "orders.json",
        "program",
    ]

    # The guest's own reading: this namespace has only loopback, and Wine has no firewall.
    report, *repeats = [entry["report"] for entry in sbx_exe.host.log("report")]
    assert all(each == report for each in repeats), "the double may carry it more than once"
    adapters = [(adapter["kind"], adapter["address"]) for adapter in report["adapters"]]
    assert ("loopback", "127.0.0.1") in adapters and report["firewall"] is None
    assert sbx_exe.host.processes(r"C:\sbx\sbx-guest.exe"), "it runs from its own disk"
    wait_until(lambda: not sbx_exe.host.processes(r"C:\sbx\in"), "nothing runs from the share")

    assert status["notes"] == [], "it needs no CiTool"
    key = r"HKLM\SYSTEM\CurrentControlSet\Control\CI\Policy"
    assert "0x0" in sbx_exe("exec", "--", "reg.exe", "query", key).stdout


def test_settings_come_from_flags_variables_and_the_file(sbx_exe, tmp_path):
    sbx_exe.config.parent.mkdir(exist_ok=True)
    sbx_exe.config.write_text(
        "windows_sandbox: {clipboard: enable, audio_input: enable, video_input: enable,\n"
        "  memory_mb: 3000, minimized: true, workdir: 'C:\\apps\\work'}"
    )
    env = {
        "SBX_WINDOWS_SANDBOX_AUDIO_INPUT": "default",
        "SBX_WINDOWS_SANDBOX_PROTECTED_CLIENT": "disable",
        "SBX_WINDOWS_SANDBOX_VGPU": "enable",
    }
    flags = ["--windows-sandbox-video-input", "disable", "--memory", "2048", "--no-gpu"]
    flags += ["--windows-sandbox-printer-redirection", "enable"]
    flags += ["--windows-sandbox-temp-root", "R&D é"]
    tool = sbx_exe.host.install("windows/system32/CiTool.exe")
    status = sbx_exe.json("start", *flags, env=env)
    tool.unlink()
    assert (
        configuration(sbx_exe).items()
        >= {
            "ClipboardRedirection": "Enable",
            "AudioInput": "Default",
            "VideoInput": "Disable",
            "ProtectedClient": "Disable",
            "PrinterRedirection": "Enable",
            "vGPU": "Disable",
            "MemoryInMB": "2048",
        }.items()
    )
    assert status["resources"]["memory_mb"] == 2048 and status["notes"] == []
    assert sbx_exe.host.runs("CiTool.exe") == [["-r", "--json"]]
    wait_until(lambda: sbx_exe.host.log("minimised"), "its window is minimised")
    assert sbx_exe("exec", "--cmd", "cd").stdout.strip() == r"C:\apps\work"
    assert list((tmp_path / "R&D é").glob("sbx-*/out/notice"))
    sbx_exe("stop")
    assert not list((tmp_path / "R&D é").iterdir())


def test_the_lists_and_published_ports_are_refused(sbx_exe):
    for mode in "allowlist", "blocklist":
        words = ["--network", mode, "--allow", "a.test"]
        assert "cannot enforce" in fails_to_start(sbx_exe, *words, code="unsupported")
    assert "cannot publish" in fails_to_start(sbx_exe, "--publish", "80", code="unsupported")


def test_what_windows_would_change_or_cannot_share_is_refused(sbx_exe, tmp_path):
    assert "2048" in fails_to_start(sbx_exe, "--memory", "1024", code="unsupported")
    assert "SBX_WSB" in fails_to_start(sbx_exe, env={"SBX_WSB": "absent.exe"}, code="unsupported")

    # Wine finds \\server\share in this folder of its prefix, and asks no network.
    (sbx_exe.host.prefix / "dosdevices/unc/server").mkdir(parents=True)
    (sbx_exe.host.prefix / "dosdevices/unc/server/share").symlink_to(tmp_path)
    remote = {"SBX_HOME": r"\\server\share\state"}
    text = fails_to_start(sbx_exe, env=remote, code="unsupported")
    assert "network share" in text and "temp_root" in text
    checks = sbx_exe.json("doctor", env=remote, status=1)["checks"]
    assert [check["name"] for check in checks if check["status"] == "failed"] == ["shares"]
    assert "start" not in verbs(sbx_exe)


@pytest.mark.parametrize(
    "faults",
    [
        ["in-use", "late-logon", "deaf-stop", "connect-stays", "other-dialect"],
        ["failed-start", "missing-names", "sharing-violations"],
    ],
    ids=",".join,
)
def test_passing_faults_are_outlasted(sbx_exe, faults):
    result = judge(
        sbx_exe, FAULTS, "--args", "say fine", faults=faults, verdict="pass", cause="exit_code"
    )
    assert result["process"]["stdout"] == "fine\n" and not machine_runs(sbx_exe)
    assert verbs(sbx_exe).count("start") == (3 if "in-use" in faults else 1)


@pytest.mark.parametrize(
    "route, fault, code, words",
    [
        ({}, "already-running", "conflict", "another user's"),
        ({}, "access-denied", "internal", "temp_root"),
        ({}, "broken", "internal", "being updated"),
        ({}, "boot-timeout", "internal", "0x800705B4"),
        ({}, "connect-fails", "internal", "open its window"),
        (BY_FILE, "boot-timeout", "internal", "0x800705B4"),
    ],
)
def test_a_failed_start_is_explained_and_leaves_nothing(sbx_exe, route, fault, code, words):
    assert words in fails_to_start(sbx_exe, env=route, faults=[fault], code=code)
    assert not records(sbx_exe)


@pytest.mark.parametrize(
    "route, fault, words",
    [
        ({}, "no-logon", "boot_timeout"),
        ({}, "start-hangs", "boot_timeout"),
        (BY_FILE, "silent-logon", "never run a logon command"),
    ],
)
def test_a_boot_that_never_ends_times_out(sbx_exe, route, fault, words):
    flags = ["--windows-sandbox-boot-timeout", "3"]
    text = sbx_exe.error("start", *flags, env=route, faults=[fault], status=125, code="internal")
    assert words in text and not list(sbx_exe.home.glob("live/*"))
    if records(sbx_exe):  # `wsb start` was cut short, so the next start looks for its machine
        wait_until(lambda: not machine_runs(sbx_exe) or listed(sbx_exe), "the machine has come")
        sbx_exe("start")
    else:
        assert fault != "start-hangs" and not machine_runs(sbx_exe)


def test_a_second_start_says_whose_runs_or_waits_its_turn(sbx_exe, tmp_path):
    first = sbx_exe.json("start")["sandbox"]
    text = sbx_exe.error("start", env={"SBX_HOME": tmp_path / "other"}, status=1, code="conflict")
    assert first in text and windows_path(sbx_exe.home) in text and "--queue" in text

    (tmp_path / "project").mkdir()
    job = "job", "--backend", "wsb", "--workspace", tmp_path / "project", "--keep", "--queue"
    with sbx_exe.spawn(*job, "--json", "--cmd", "exit 0", stderr=subprocess.DEVNULL) as queued:
        wait_until(lambda: len(list(sbx_exe.home.glob("live/*/control"))) == 2, "it is waiting")
        assert sbx_exe.json("stop")["sandbox"] == first, "one that waits is never meant"
        second = json.load(queued.stdout)["sandbox"]
    assert sbx_exe.json("status")["sandbox"] == second and verbs(sbx_exe).count("start") == 2


@both_routes
def test_a_strangers_sandbox_is_named_and_never_stopped(sbx_exe, route):
    theirs = json.loads(sbx_exe.wsb("start", "--raw").stdout)["Id"]
    text = sbx_exe.error("start", env=route, status=1, code="conflict")
    assert "sbx did not start" in text and ("process" if route else theirs) in text
    sbx_exe("stop", "--all", env=route)
    assert machine_runs(sbx_exe) and "stop" not in verbs(sbx_exe)
    sbx_exe.wsb("stop", "--id", theirs)


@both_routes
def test_a_closed_window_ends_the_sandbox(sbx_exe, route):
    sandbox = sbx_exe.json("start", env=route)["sandbox"]
    sbx_exe.wsb("stop", "--id", configuration(sbx_exe)["id"])
    assert "window was closed" in ends(sbx_exe, sandbox)


@both_routes
def test_the_next_call_clears_up_after_a_dead_supervisor(sbx_exe, route, tmp_path):
    sbx_exe("start", "--windows-sandbox-temp-root", tmp_path / "stage", env=route)
    sbx_exe.host.kill("__supervise")
    assert sbx_exe.json("list")["sandboxes"] == []
    assert sbx_exe.host.log("powered_off") and not machine_runs(sbx_exe)
    assert not records(sbx_exe) and not list((tmp_path / "stage").iterdir())


def test_without_its_supervisor_the_guest_shuts_the_machine_down(sbx_exe):
    sbx_exe("start", env={"SBX_IDLE_MINUTES": "5s"})
    sbx_exe.host.kill("__supervise")
    wait_until(lambda: not machine_runs(sbx_exe), "the lease has lapsed")
    assert sbx_exe.host.runs("shutdown.exe") == [["/s", "/t", "0", "/f"]]
    assert "stop" not in verbs(sbx_exe)


def test_after_a_host_restart_a_strangers_sandbox_is_not_taken_for_ours(sbx_exe):
    sbx_exe("start", env=BY_FILE)
    sbx_exe.host.kill("__supervise", "WindowsSandboxClient", "sbx-guest.exe")
    for folder in ("sbx", "apps"):
        shutil.rmtree(sbx_exe.host.drive_c / folder, ignore_errors=True)
    theirs = json.loads(sbx_exe.wsb("start", "--raw").stdout)["Id"]
    sbx_exe.error("start", status=1, code="conflict")
    assert machine_runs(sbx_exe) and not records(sbx_exe)
    sbx_exe.wsb("stop", "--id", theirs)
    assert sbx_exe.json("start")["state"] == "running"


def test_a_guest_that_fills_the_spool_loses_its_sandbox(sbx_exe):
    sandbox = sbx_exe.json("start")["sandbox"]
    (spool,) = sbx_exe.home.glob("live/*/sbx-*/out")
    (spool / "below").mkdir()
    with open(spool / "below/large", "wb") as file:
        file.truncate(200 << 20)
    assert "128 MiB" in ends(sbx_exe, sandbox) and not machine_runs(sbx_exe)


def test_without_a_desktop_exec_works_and_shot_explains(sbx_exe):
    sbx_exe("start", faults=["no-desktop"])
    assert sbx_exe("exec", "--cmd", "echo here").stdout.strip() == "here"
    text = sbx_exe.error("shot", status=125, code="unsupported")
    assert "desktop is not showing" in text and "unlock" in text

    # Wine keeps a named stream as a file of its own.
    mark = Path(sbx_exe.json("pull", r"C:\windows\win.ini")["path"] + ":Zone.Identifier")
    assert mark.read_bytes() == b"[ZoneTransfer]\r\nZoneId=3\r\n"


@pytest.mark.parametrize(
    "words",
    [
        ["begin"],
        ["list", "--all"],
        ["stop"],
        ["start", "--id", "mine"],
        ["start", "--config", "@file"],
        ["start", "--config", r"C:\file.wsb"],
        *(
            ["start", "--config", f"<Configuration>{xml}</Configuration>"]
            for xml in (
                "<VGpu>Disable</VGpu>",
                "<Networking>Disabled</Networking>",
                "<MemoryInMB></MemoryInMB>",
                "<LogonCommand><Command>a & b</Command></LogonCommand>",
                r"<MappedFolders><MappedFolder><HostFolder>C:\absent</HostFolder>"
                "</MappedFolder></MappedFolders>",
            )
        ),
    ],
    ids=lambda words: " ".join(words).replace("<Configuration>", "")[:40],
)
def test_the_double_is_strict(windows, tmp_path, words):
    before = len(windows.log("refused"))
    run = SbxExe(windows, tmp_path).wsb(*words, "--raw", status=None)
    assert run.returncode and not run.stdout and len(windows.log("refused")) == before + 1
