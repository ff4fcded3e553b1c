"""`sbx batch`: many commands, one report."""

import json
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from apps import FAULTS, folder_of
from harness import wait_until

MARKUP = "<script>alert(1)</script>"
STUB = r'run C:\windows\system32\setx.exe --args "A 1"'


def write(sbx, *lines, encoding="utf-8"):
    folder = folder_of(sbx.folder / "tests é", {"apps/faults.exe": FAULTS, "bad.sbx": b"clik 1 2"})
    (folder / "list.txt").write_bytes("\r\n".join(lines).encode(encoding))
    return folder / "list.txt"


def test_every_verdict_reaches_one_report(sbx):
    path = write(
        sbx,
        "# a comment",
        rf'sbx run apps\faults.exe --args "say {MARKUP}"',
        "",
        STUB,
        'run apps/faults.exe --args "child crash"',
        "job -- cat bad.sbx",
        "job -- /bin/sh -c false",
        encoding="utf-16",
    )
    run = sbx("batch", path, "--json", "--out", "out", "--junit", "ci/all.xml", status=1)
    batch = json.loads(run.stdout)
    verdicts = {2: "pass", 4: "inconclusive", 5: "fail", 6: "pass", 7: "fail"}
    assert {each["line"]: each["verdict"] for each in batch["results"]} == verdicts
    assert batch["reason"] == "of 5 commands, 2 failed, 1 inconclusive, 2 passed"
    assert [line[:5] for line in run.stderr.splitlines()] == [f"[{n}/5]" for n in range(1, 6)]
    assert json.loads((sbx.folder / "out/report.json").read_text()) == batch

    suites = ElementTree.parse(sbx.folder / "ci/all.xml").getroot()
    assert [suites.get(key) for key in ("tests", "failures", "errors")] == ["5", "2", "1"]
    cases = suites.findall("*/testcase")
    assert [case.get("name")[:7] for case in cases] == [f"line {n}:" for n in verdicts]
    assert "0xC0000005" in cases[2].find("failure").get("message")
    assert "setx.exe" in cases[1].find("error").get("message")
    assert MARKUP in cases[0].findtext("system-out") and "clik" in cases[3].findtext("system-out")

    page = Path(batch["report_html"]).read_text()
    places = [page.index(f'href="line-{number}.html"') for number in (5, 7, 4, 2, 6)]
    assert places == sorted(places) and "<script" not in page and "Wine " in page
    assert "0xC0000005" in (sbx.folder / "out/line-5.html").read_text()

    sbx("batch", write(sbx, "job -- true", encoding="utf-8-sig"), "--out", "out")
    assert [each.name for each in (sbx.folder / "out").glob("line-*")] == ["line-1.html"]


def test_what_sbx_could_not_do_is_inconclusive_and_the_rest_goes_on(sbx):
    path = write(sbx, "job --preset no-such -- true", "job -- true")
    shown = sbx("batch", path, "--jobs", 1, status=3).stdout
    assert shown.startswith("INCONCLUSIVE  of 2 commands, 1 inconclusive, 1 passed")
    assert "line 1" in shown and "no-such" in shown


def test_jobs_bounds_what_runs_and_an_interrupt_keeps_the_report(sbx):
    path = write(sbx, "job -- true", *["job -- sleep 600"] * 3)
    with sbx.spawn("batch", path, "--jobs", 2, "--out", "out") as client:
        assert client.stderr.readline().startswith(b"[1/4] pass")
        wait_until(lambda: len(sbx.json("list")["sandboxes"]) == 2, "two run at once")
        client.send_signal(signal.SIGINT)
        assert b"out/report.html" in client.communicate()[1]
    assert client.returncode == 130 and len(list(sbx.home.glob("runs/*"))) == 3
    results = json.loads((sbx.folder / "out/report.json").read_text())["results"]
    assert [each["verdict"] for each in results] == ["pass"] + ["inconclusive"] * 3


@pytest.mark.parametrize(
    "line, words",
    [
        ("rnu apps/faults.exe", "did you mean run"),
        ("stop --all", "cannot have the command stop"),
        ('run "apps/faults.exe', "not closed"),
        ("run apps/faults.exe --wiat 1", "--wiat"),
        ("install-test none.msi", "none.msi"),
        ("run apps/faults.exe --test bad.sbx", "clik"),
        ("run apps/faults.exe --provider linux", "--backend differs"),
        ("run apps/faults.exe --network on", "--offline contradicts"),
        ("job -t -- sh", "no terminal"),
    ],
)
def test_a_bad_line_is_refused_by_number_before_anything_runs(sbx, line, words):
    path = write(sbx, STUB, "", line, STUB, line)
    flags = ["--offline", "--backend", "wine"]
    why = sbx.error("batch", path, *flags, status=2, code="invalid_request")
    assert "list.txt: line 3: " in why and "; line 5: " in why and words in why
    assert not list(sbx.home.glob("runs/*"))


def test_an_empty_or_huge_file_and_anothers_report_are_refused(sbx):
    def refusal(lines, *flags):
        return sbx.error("batch", write(sbx, *lines), *flags, status=2, code="invalid_request")

    assert "has no commands" in refusal([])
    assert "--memory differs" in refusal(["job --memory-mib 50 -- true"], "--memory", 100)
    line = "job --windows-sandbox-vgpu enable -- true"
    assert "-vgpu differs" in refusal([line], "--windows-sandbox-vgpu", "disable")
    assert "at most 10000" in refusal([STUB] * 10001)
    assert "line 20 and 80 more" in refusal(["nothing"] * 100)
    mine = folder_of(sbx.folder / "mine", {"report.html": b"precious"})
    assert "no batch wrote" in refusal([STUB], "--out", mine)
    assert (mine / "report.html").read_text() == "precious"
