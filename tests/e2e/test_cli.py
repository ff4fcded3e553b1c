"""What holds for every command: help, suggestions, JSON, statuses, progress and doctor."""

import json
import re

import pytest

from apps import REDISTRIBUTABLE, program
from harness import BUILD, HELLO, ROOT

COMMANDS = """run deps start status list stop push pull exec launch proc windows shot errors doctor
    runs gc""".split()


@pytest.mark.parametrize("words", [[], ["help"], ["--help"], ["-h"]])
def test_help_lists_the_commands(sbx, words):
    text = sbx(*words).stdout
    assert (
        set(COMMANDS) <= set(re.findall(r"^  (\w+)(?:, \w+)?  ", text, re.M))
        and "Examples:" in text
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_examples(sbx, command):
    text = sbx("help", command).stdout
    assert text == sbx(command, "--help").stdout
    assert text.startswith(f"Usage: sbx {command}") and f"Examples:\n  sbx {command}" in text
    assert max(map(len, text.splitlines())) <= 100


def test_the_first_of_two_words_leads_to_its_commands(sbx):
    text = sbx("help", "tunnel").stdout
    assert text == sbx("tunnel", "--help").stdout
    assert re.findall(r"^Usage: sbx tunnel (\w+)", text, re.M) == ["create", "list", "delete"]
    assert "agent run, agent list" in sbx.error("agent", status=2, code="invalid_request")


def test_create_takes_the_options_of_start(sbx):
    options = "--name n --no-gpu --minimized --ttl 1m --queue".split()
    assert sbx.json("create", *options)["name"] == "n"
    assert "--memory-mib" in sbx.error("create", "--memory", "0", status=2, code="invalid_request")
    assert "or: sbx inspect" in sbx("help", "status").stdout


def test_help_works_with_a_broken_config(sbx):
    assert "SANDBOX_MCP_HOME" in sbx("help", "settings", env={"SBX_DEBUG": "loud"}).stdout


def test_the_reference_is_current(sbx):
    assert (ROOT / "docs/reference.md").read_text() == sbx("help", "reference").stdout


def test_version(sbx):
    version = sbx.json("--version")["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert sbx("--version").stdout == f"sbx {version}\n"


@pytest.mark.parametrize(
    "words, suggestion",
    [
        (["rnu"], "run"),
        (["help", "stauts"], "status"),
        (["run", "a.exe", "--wiat", "1"], "--wait"),
        (["start", "--no-gup"], "--no-gpu"),
        (["start", "--backend", "wien"], "wine"),
        (["list", "--jsno"], "--json"),
        (["--verison"], "--version"),
    ],
)
def test_a_mistyped_word_gets_a_suggestion(sbx, words, suggestion):
    run = sbx(*words, status=2)
    assert f"did you mean {suggestion}?" in run.stderr and run.stdout == ""


@pytest.mark.parametrize(
    "words, status, code",
    [
        (["rnu", "--json"], 2, "invalid_request"),
        (["--json", "run"], 2, "invalid_request"),
        (["run", "--bad", "--json"], 2, "invalid_request"),
        (["list", "--json", "--help=maybe"], 2, "invalid_request"),
        (["shot", "--json"], 1, "not_found"),
        (["exec", "--json", "cd"], 125, "not_found"),
        (["start", "--json", "--backend", "wsb"], 125, "unsupported"),
    ],
)
def test_an_error_is_one_json_object(sbx, words, status, code):
    run = sbx(*words, status=status)
    result = json.loads(run.stdout)
    assert set(result) == {"schema", "error"} and run.stderr == ""
    assert set(result["error"]) == {"code", "message", "hint"} and result["error"]["code"] == code


def test_the_users_words_stay_text(sbx):
    assert "\x1b" not in sbx("run", "\x1b[2J.exe", status=1).stderr


def test_output_that_cannot_be_written_is_a_failure(sbx):
    with open("/dev/full", "wb") as full, sbx.spawn("list", "--json", stdout=full) as process:
        assert process.wait(60) == 125


@pytest.mark.parametrize("variable", ["SBX_HOME", "SBX_CACHE"])
def test_an_unusable_folder_is_sbxs_failure_not_the_apps(sbx, tmp_path, variable):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", tmp_path / "file/home", "/proc/home"):
        error = sbx.json("run", HELLO, env={variable: folder}, status=125)["error"]
        assert str(folder) in error["message"] and variable in error["hint"]


def test_progress_shows_on_a_terminal_only(sbx):
    words = ["run", HELLO, "--wait", "1500ms"]
    assert re.search(r"\r +\d+ s  watch it", sbx.on_terminal(*words))
    assert sbx(*words).stderr == ""


def test_doctor(sbx):
    result = sbx.json("doctor")
    checks = {check["name"]: check["status"] for check in result["checks"]}
    assert result["ok"] and checks["confinement"] == checks["32-bit"] == "ok"
    assert not sbx.home.exists()
    assert "remedy:" in sbx("doctor", env={"SBX_HOME": "/proc/home"}, status=1).stdout
    assert not sbx.json("doctor", "--backend", "wsb", status=1)["ok"]


def test_the_windows_build_under_wine(box):
    for path in (BUILD / "windows/bin/sbx.exe", program("needs_runtime")):
        box("push", path)

    def windows_sbx(*words, status=0):
        return box("exec", "--cwd", r"C:\apps", "--", "sbx.exe", *words, status=status)

    assert windows_sbx("--version").stdout == box("--version").stdout
    assert windows_sbx("help", "run").stdout == box("help", "run").stdout
    assert REDISTRIBUTABLE in windows_sbx("deps", "needs_runtime.exe", status=1).stdout
    error = json.loads(windows_sbx("run", "--json", "needs_runtime.exe", status=125).stdout)[
        "error"
    ]
    assert error["code"] == "unsupported" and re.search("backend|feature is off", error["message"])
