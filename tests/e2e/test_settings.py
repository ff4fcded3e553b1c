"""Flags, variables, the user's config.yaml, and how far a repository's .sbx.yaml is trusted."""

import json
import re

import pytest

from apps import FAULTS, folder_of
from harness import HELLO


def configure(sbx, text, encoding="utf-8"):
    folder_of(sbx.config.parent, {sbx.config.name: text.encode(encoding)})


def home_in_force(sbx, **variables):
    return sbx.json("runs", env={"SBX_HOME": None, **variables})["folder"].removesuffix("/runs")


def test_where_the_home_is(sbx, tmp_path):
    assert home_in_force(sbx) == f"{tmp_path}/.local/state/sbx"
    assert home_in_force(sbx, XDG_STATE_HOME="/state") == "/state/sbx"
    configure(sbx, "home: ~/from file")
    assert home_in_force(sbx) == f"{tmp_path}/from file"
    assert home_in_force(sbx, SANDBOX_MCP_HOME="/old") == "/old"
    assert home_in_force(sbx, SANDBOX_MCP_HOME="/old", SBX_HOME="new") == f"{tmp_path}/new"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_config_as_people_save_it(sbx, encoding):
    configure(sbx, "# mine\r\nIdle-Minutes: 5\r\nhome: /día 日本\r\n", encoding)
    assert home_in_force(sbx) == "/día 日本"


@pytest.mark.parametrize(
    "text, words",
    [
        ("debug: off\nnetwrok: off", "line 2: netwrok.*did you mean network"),
        ("idle_minutes: soon", "line 1: idle_minutes: expected minutes"),
        ("windows_sandbox:\n\tvgpu: disable", "line 2"),
        ("#" * 300_000, "limit|larger"),
        ("deny: [a, “*.pem”]", "line 1: curly quotes"),
        ("risk:\n  high: [make\xa0deploy]", "line 2: it has a no-break space"),
    ],
    ids=["key", "value", "tab", "size", "curly quotes", "no-break space"],
)
def test_a_mistake_in_the_config_is_named(sbx, text, words):
    configure(sbx, text)
    message = sbx.error("list", status=2, code="invalid_request")
    assert str(sbx.config) in message and re.search(words, message)


def test_a_bad_variable_is_named(sbx):
    variables = {"SANDBOX_MCP_IDLE_MINUTES": "-1"}
    assert "IDLE_MINUTES" in sbx.error("list", env=variables, status=2, code="invalid_request")


def test_flags_override_variables_which_override_files(sbx, tmp_path):
    def workdir(*flags, **variables):
        sbx("start", *flags, env=variables)
        folder = sbx("exec", "cd").stdout.strip()
        sbx("stop")
        return folder

    configure(sbx, "windows_sandbox:\n  workdir: C:\\user")
    assert workdir() == r"C:\user"
    (tmp_path / ".sbx.yaml").write_text("workdir: C:\\repository")
    assert workdir() == r"C:\repository"
    variable = {"SBX_WINDOWS_SANDBOX_WORKDIR": r"C:\variable"}
    assert workdir(**variable) == r"C:\variable"
    assert workdir("--windows-sandbox-workdir", r"C:\flag", **variable) == r"C:\flag"


def test_a_jobs_folder_follows_the_same_order(sbx, tmp_path):
    project = folder_of(tmp_path / "project", {".sbx.yaml": rb"workdir: C:\repository"})
    options = {"cwd": project, "env": {"SBX_WINDOWS_SANDBOX_WORKDIR": r"C:\variable"}}
    job = ["job", "--backend", "wine", "--cmd"]
    assert sbx(*job, "cd", **options).stdout.strip() == r"C:\variable"
    flag = ["--windows-sandbox-workdir", r"C:\flag"]
    assert sbx(*job, *flag, "cd", **options).stdout.strip() == r"C:\flag"


def test_network_overrides_networking(sbx):
    configure(sbx, "windows_sandbox:\n  networking: enable\n  clipboard: enable")
    started = sbx.json("start", "--network", "deny", env={"SBX_NETWORK": None})
    assert started["network"] == "off"
    assert any("clipboard has no effect" in note for note in started["notes"])


@pytest.fixture
def in_repository(tmp_path):
    """Writes .sbx.yaml at a repository's root, and gives the options to run in a subfolder."""

    def write(text):
        folder_of(tmp_path / "repo", {".git": b"", "src/a": b"", ".sbx.yaml": text.encode()})
        return {"cwd": tmp_path / "repo/src"}

    return write


@pytest.mark.parametrize(
    "text, key",
    [
        ("home: /tmp", "home"),
        ("allowed_roots: /", "allowed_roots"),
        ("url: http://127.0.0.1", "url"),
        ("windows_sandbox: {networking: enable}", "windows_sandbox.networking"),
        ("made_up: 1", "made_up"),
        ("network: on", "network"),
    ],
)
def test_a_repository_cannot_loosen(sbx, in_repository, text, key):
    message = sbx.error("start", **in_repository(text), status=1, code="denied")
    assert f".sbx.yaml: line 1: {key}:" in message and not sbx.home.exists()


@pytest.mark.parametrize("text", ["network: off", "windows_sandbox: {networking: disable}"])
def test_a_repository_can_tighten(sbx, in_repository, text):
    started = sbx.json("start", **in_repository(text), env={"SBX_NETWORK": "firewall"})
    assert started["network"] == "off"


def test_a_dot_env_file_is_not_read(sbx, tmp_path):
    (tmp_path / ".env").write_text("SBX_HOME=/from-dot-env\n")
    assert home_in_force(sbx) == f"{tmp_path}/.local/state/sbx"


@pytest.mark.parametrize("variable", ["SANDBOX_MCP_ALLOWED_ROOTS", "SBX_ALLOWED_ROOTS"])
def test_allowed_roots_are_judged_after_links(box, tmp_path, variable):
    folder_of(tmp_path, {"ok/a.exe": HELLO, "ok2/b.exe": HELLO})
    (tmp_path / "ok/link.exe").symlink_to("../ok2/b.exe")
    (tmp_path / "alias").symlink_to("ok")
    options = {"env": {variable: f"/nonexistent;{tmp_path}/alias"}, "cwd": tmp_path}
    for path in ("ok/a.exe", "alias/a.exe"):
        box("push", path, **options)
    for path in ("ok2/b.exe", "ok/link.exe", "ok/../ok2/b.exe", "ok2/absent.exe", "."):
        for words in (["push"], ["run"], ["deps"], ["run", "ok/a.exe", "--provision"]):
            assert "allowed roots" in box.error(*words, path, **options, status=1, code="denied")


def test_debug_output_goes_to_stderr_and_holds_no_token(sbx):
    sizes = [
        len(sbx("run", FAULTS, env={"SBX_DEBUG": level}).stderr)
        for level in ("off", "info", "verbose")
    ]
    assert 0 == sizes[0] < sizes[1] < sizes[2]

    variables = {"SBX_DEBUG": "trace", "SBX_DEBUG_JSON": "1", "SANDBOX_TOKEN": "hunter2"}
    run = sbx("start", "--json", env=variables)
    assert json.loads(run.stdout)["state"] == "running" and "hunter2" not in run.stderr
    lines = [json.loads(line) for line in run.stderr.splitlines()]
    assert {line["source"] for line in lines} == {"sbx", "supervisor"}
