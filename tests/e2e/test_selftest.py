"""sbx doctor --selftest"""

import json
import shutil
import signal
import subprocess

import pytest

from harness import BUILD, PATIENCE, PROGRAMS, wait_until
from hosts import IS_ROOT, in_namespaces

TUN = "mount -t tmpfs -o mode=755 tun /dev/net; mknod -m 666 /dev/net/tun c 10 200" * IS_ROOT
NOWHERE = in_namespaces(f"ip link set lo up\n{TUN}", "--net")
WITHOUT_TUN = in_namespaces("ip link set lo up; mount -t tmpfs none /dev/net", "--net")
NEED_WINDOWS = {
    *("WinForms", "WinForms choices", "WinForms menu", "modal dialog", "WPF", "WPF long list"),
    *(".NET exception", "exception dialog"),
}


@pytest.fixture
def installed(sbx):
    """Makes `sbx` an installed copy, and gives its lib/sbx."""
    prefix = sbx.folder / "prefix"
    command = ["cmake", "--install", BUILD / "linux", "--prefix", prefix]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    sbx.program = prefix / "bin/sbx"
    return prefix / "lib/sbx"


def with_status(result, status):
    return {row["name"]: row["detail"] for row in result["selftest"] if row["status"] == status}


def report_of(sbx):
    path = sbx.home / "selftest.md"
    return path.read_text() if path.exists() else ""


def test_wine_passes_all_that_it_can_do(sbx, powershell):
    sbx.env.update(powershell)
    result = sbx.json(
        "doctor", "--selftest", prefix=NOWHERE, env={"SBX_NETWORK": None}, status=None
    )
    assert result["ok"], report_of(sbx)
    excused = with_status(result, "not_applicable")
    assert set(excused) == NEED_WINDOWS and all("not Windows" in why for why in excused.values())
    assert len(with_status(result, "pass")) == len(result["selftest"]) - len(excused) >= 20
    assert result["report"] == str(sbx.home / "selftest.md")
    assert report_of(sbx).startswith("# Self-test: pass") and "on Wine" in report_of(sbx)
    assert "| WinForms | not applicable |" in report_of(sbx)


def test_a_broken_feature_fails_with_its_evidence(sbx, installed):
    shutil.copy(PROGRAMS / "canvas32.exe", installed / "samples/hello32.exe")
    shutil.copy(installed / "samples/hello.exe", installed / "samples/hello-needs-runtime.exe")
    options = {"prefix": WITHOUT_TUN, "env": {"SBX_NETWORK": None}}
    lines = sbx("doctor", "--selftest", status=1, **options).stdout.splitlines()
    failed = [line[16:].partition(":")[0] for line in lines if line.startswith("FAILED")]
    assert failed == ["32-bit program", "missing runtime"]
    assert "2 failed" in lines[-1] and lines[-1].endswith(str(sbx.home / "selftest.md"))
    report = report_of(sbx)
    assert report.startswith("# Self-test: fail")
    assert 'Window "Canvas"' in report and 'its verdict is "pass"' in report


def test_nothing_passes_on_a_host_that_is_not_ready(sbx, installed):
    shutil.rmtree(installed / "guest")
    result = sbx.json("doctor", "--selftest", status=1)
    assert {row["status"] for row in result["selftest"]} == {"not_run"}
    assert "| programs | failed |" in report_of(sbx)


def test_an_interruption_leaves_the_report_so_far(sbx):
    with sbx.spawn("doctor", "--selftest") as selftest:
        wait_until(lambda: "| exec | pass |" in report_of(sbx), "it is under way")
        selftest.send_signal(signal.SIGINT)
        assert selftest.wait(60) != 0
    assert report_of(sbx).startswith("# Self-test: fail") and "was interrupted" in report_of(sbx)


def test_it_needs_a_desktop(sbx):
    words = "doctor", "--selftest", "--backend", "linux"
    assert "desktop" in sbx.error(*words, status=2, code="invalid_request")


def test_sbx_exe_through_the_double(sbx_exe):
    # Outside the checkout, whose files a job could not pick without git.
    sbx_exe.program = shutil.copytree(sbx_exe.program.parent, sbx_exe.folder / "bin") / "sbx.exe"
    options = {"env": {"SBX_NETWORK": "firewall"}, "stderr": subprocess.DEVNULL}
    with sbx_exe.spawn("doctor", "--selftest", "--json", **options) as selftest:
        try:  # Seven boots are too many for one command's patience on a busy machine.
            result = json.loads(selftest.communicate(timeout=4 * PATIENCE)[0])
        finally:
            selftest.kill()
    assert result["ok"] and result["backend"] == "windows-sandbox", report_of(sbx_exe)
    excused = with_status(result, "not_applicable")
    assert NEED_WINDOWS < set(excused) and "your settings" in excused["network on"]
    assert {"mouse", "install-test", "network firewall"} < set(with_status(result, "pass"))
