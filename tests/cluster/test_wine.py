"""Windows programs in pods of the Wine image come to the verdicts that they do on `wine`."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from apps import FAULTS, IMITATION, program
from cluster.settings import TOOLS
from harness import HELLO, ROOT
from installers import CLEAN, SLOPPY

CMD = r"C:\windows\system32\cmd.exe"
OVERWRITE = r"/c copy /y C:\windows\system32\reg.exe C:\windows\system32\winmm.dll"
LOOPBACK = "127.0.0.1"  # it refuses at once, where the NetworkPolicy would drop and keep us waiting
# The name of each, its line, and its verdict and cause.
CASES = {
    "window": (f'run "{HELLO}" --test "{ROOT}/samples/hello/greet.sbx"', "pass", "test"),
    "32-bit crash": (f'run "{program("faults", 32)}" --args "child crash"', "fail", "crash"),
    "seen only in Wine's log": (
        f'run "{FAULTS}" --args "thread overflow" --no-debugger',
        "fail",
        "stack_overflow",
    ),
    "forgotten runtime": (f'run "{program("needs_runtime")}"', "fail", "missing_dependency"),
    "stub": (f'run {CMD} --args "/c powershell -c exit 1"', "inconclusive", "backend_limit"),
    "system DLL": (f'run {CMD} --args "{OVERWRITE}"', "pass", "exit_code"),
    "msi": (f'install-test "{CLEAN}"', "pass", "installed"),
    "nsis": (f'install-test "{SLOPPY}" --fail-on-leftovers', "fail", "leftovers"),
    "detonation": (
        f'detonate "{IMITATION}" --args "planted.invalid {LOOPBACK} 1"',
        "observed",
        "ended",
    ),
}


@pytest.fixture
def sbx(sbx, wine_image):
    sbx.env["SBX_KUBERNETES_WINE_IMAGE"] = wine_image
    return sbx


def test_a_batch_spreads_over_both_nodes_with_wines_verdicts(sbx):
    (sbx.folder / "tests.txt").write_text("\n".join(line for line, *_ in CASES.values()))
    batch = sbx.json("batch", "tests.txt", "--jobs", 4, "--backend", "kubernetes", status=1)
    results = dict(zip(CASES, batch["results"], strict=True))
    got = {name: (each["verdict"], each["cause"]) for name, each in results.items()}
    assert got == {name: case[1:] for name, case in CASES.items()}, batch["results"]
    assert {each["placement"]["host"] for each in results.values()} == {"node-1", "node-2"}
    assert {(each["backend"], each["system"][:5]) for each in results.values()} == {
        ("kubernetes", "Wine ")
    }
    assert "vcruntime140.dll" in results["forgotten runtime"]["reason"]
    report = Path(results["detonation"]["report"]).read_text()
    for seen in (
        "SbxImitation",
        "planted.invalid",
        LOOPBACK,
        "not Windows",
        "packets are not watched",
    ):
        assert seen in report
    totals = ElementTree.parse(batch["junit"]).getroot().attrib
    assert (totals["tests"], totals["failures"], totals["errors"]) == ("9", "4", "1")


def test_an_app_that_runs_out_of_memory_does_not_pass(sbx):
    words = [HELLO, "--backend", "kubernetes", "--memory", 40]
    result = sbx.json("run", *words, status=None)
    assert result.get("verdict") != "pass"
    assert "memory" in str(result.get("reason") or result["error"]["message"])


def test_another_image_or_none_is_refused(sbx):
    def refusal(image):
        words = ["run", HELLO, "--backend", "kubernetes"]
        env = {"SBX_KUBERNETES_WINE_IMAGE": image}
        return sbx.error(*words, status=125, code="unsupported", env=env)

    assert f"{TOOLS} is no Wine image" in refusal(TOOLS)
    assert "kubernetes_wine_image" in refusal(None)
