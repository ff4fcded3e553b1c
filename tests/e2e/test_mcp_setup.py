"""sbx mcp config and sbx mcp install, in an empty home and with only doubles on PATH."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib

import pytest
import yaml

from harness import ROOT, SBX, wait_until

EXE = str(SBX.resolve())
TOKEN = "a-token-that-must-stay-secret"
STORAGE = "config/Code/User/globalStorage"

# name: (file, table, how it refers to SANDBOX_TOKEN, time-out, skills)
CLIENTS = {
    "claude-code": (".claude.json", "mcpServers", "${SANDBOX_TOKEN:-}", 3600000, ".claude"),
    "codex": (".codex/config.toml", "mcp_servers", "SANDBOX_TOKEN", 3600, ".agents"),
    "gemini": (".gemini/settings.json", "mcpServers", "${SANDBOX_TOKEN}", 3600000, ".agents"),
    "vscode": ("config/Code/User/mcp.json", "servers", "${env:SANDBOX_TOKEN}", None, ".agents"),
    "copilot": (".copilot/mcp-config.json", "mcpServers", "${SANDBOX_TOKEN}", 3600000, ".agents"),
    "cursor": (".cursor/mcp.json", "mcpServers", "${env:SANDBOX_TOKEN}", None, ".cursor"),
    "claude-desktop": ("config/Claude/claude_desktop_config.json", "mcpServers", None, None, None),
    "windsurf": (
        ".codeium/windsurf/mcp_config.json",
        "mcpServers",
        "${env:SANDBOX_TOKEN}",
        None,
        ".codeium/windsurf",
    ),
    "cline": (
        ".cline/data/settings/cline_mcp_settings.json",
        "mcpServers",
        "${env:SANDBOX_TOKEN}",
        3600,
        ".agents",
    ),
    "roo-code": (
        f"{STORAGE}/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        "mcpServers",
        "${env:SANDBOX_TOKEN}",
        3600,
        ".roo",
    ),
    "opencode": ("config/opencode/opencode.json", "mcp", "{env:SANDBOX_TOKEN}", 3600000, ".agents"),
    "goose": ("config/goose/config.yaml", "extensions", None, 3600, ".agents"),
}
PARSERS = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load}


@pytest.fixture
def sbx(sbx):
    sbx.env["PATH"] = str(sbx.folder / "bin")
    return sbx


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def double(sbx, name, code=""):
    """A client's command that logs its arguments and then runs `code`. Returns the log's path."""
    log = sbx.folder / f"{name}.log"
    script = f"import json, os, sys, time\njson.dump(sys.argv[1:], open({str(log)!r}, 'a'))\n{code}"
    write(sbx.folder / "bin" / name, f"#!{sys.executable}\n{script}\n").chmod(0o755)
    return log


def files(sbx):
    found = (path for path in sbx.folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_ino) for path in found}


def statuses(reports):
    return [report["status"] for report in reports]


def test_config_prints_a_generic_entry_and_writes_nothing(sbx):
    entry = json.loads(sbx("mcp", "config").stdout)["mcpServers"]["sandbox"]
    forwarded = {name: f"${{{name}}}" for name in ("SANDBOX_URL", "SANDBOX_TOKEN")}
    assert entry == {"command": EXE, "args": ["mcp"], "env": forwarded}
    assert sbx.json("mcp", "config")["entry"] == entry
    assert not files(sbx)


@pytest.mark.parametrize("client", CLIENTS)
def test_install_writes_what_config_prints_once(sbx, client):
    name, table, reference, timeout, skills = CLIENTS[client]
    file = sbx.folder / name
    env = {"SANDBOX_URL": "http://127.0.0.1:1", "SANDBOX_TOKEN": TOKEN}
    config = sbx.json("mcp", "config", client, env=env)
    result = sbx.json("mcp", "install", client, env=env)

    assert config["file"] == result["clients"][0]["file"] == str(file)
    assert file.read_text() == config["text"] == sbx("mcp", "config", client).stdout
    entry = PARSERS[file.suffix](file.read_text())[table]["sandbox"]
    assert entry == config["entry"]
    command = entry.get("command", entry.get("cmd"))
    assert ([command, *entry["args"]] if "args" in entry else command) == [EXE, "mcp"]
    assert entry.get("timeout", entry.get("tool_timeout_sec")) == timeout
    if reference:
        assert f'"{reference}"' in config["text"]
        assert f'"{reference.replace("TOKEN", "URL")}"' in config["text"]
    skill_files = [str(sbx.folder / skills / "skills/sbx/SKILL.md")] if skills else []
    assert [skill["file"] for skill in result["skills"]] == skill_files

    before = files(sbx)
    assert TOKEN not in str([before, config, result])
    again = sbx.json("mcp", "install", client)
    assert statuses(again["clients"]) == ["kept"] and not again["clients"][0]["notes"]
    assert set(statuses(again["skills"])) <= {"unchanged"}
    assert files(sbx) == before


def test_it_sets_up_only_the_clients_that_it_finds(sbx):
    assert "--no-mcp" in sbx.error("mcp", "install", status=1, code="not_found")
    assert not files(sbx)
    (sbx.folder / ".cursor").mkdir()
    (sbx.folder / STORAGE / "saoudrizwan.claude-dev").mkdir(parents=True)
    log = double(sbx, "gemini")
    for status in ("added", "kept"):
        found = {c["client"]: c["status"] for c in sbx.json("mcp", "install")["clients"]}
        assert found == dict.fromkeys(["gemini", "vscode", "cursor", "cline"], status)
    assert not (sbx.folder / ".cline").exists() and not log.exists()


@pytest.mark.parametrize(
    "client, variable, file",
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("cline", "CLINE_DIR", "data/settings/cline_mcp_settings.json"),
        ("goose", "XDG_CONFIG_HOME", "goose/config.yaml"),
    ],
)
def test_it_follows_a_clients_own_variable(sbx, client, variable, file):
    sbx("mcp", "install", client, env={variable: sbx.folder / "else where"})
    assert EXE in (sbx.folder / "else where" / file).read_text()


@pytest.mark.parametrize(
    "client, text",
    [
        ("cursor", '{\n\t"mcpServers": {\n\t\t"é": {"command": "x"}\n\t},\n\t"z": 1\n}\n'),
        ("codex", '# mine\nmodel = "é"\n\n[mcp_servers.other] # too\ncommand = "x"\n'),
        ("goose", "# mine\nextensions:\n   other:\n      cmd: é # too\nGOOSE_MODE: auto\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_keeps_a_files_contents_form_mode_and_link(sbx, client, text, encoding):
    link, table = sbx.folder / CLIENTS[client][0], CLIENTS[client][1]
    before = text.replace("\n", "\r\n").encode(encoding)
    target = write(sbx.folder / "dotfiles/file", before)
    target.chmod(0o640)
    link.parent.mkdir(parents=True)
    link.symlink_to(target)
    sbx("mcp", "install", client)

    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert os.listdir(target.parent) == ["file"]
    rest = iter(target.read_bytes())
    assert all(byte in rest for byte in before)
    after = target.read_bytes().decode(encoding)
    assert after.count("\n") == after.count("\r\n")
    expected = PARSERS[link.suffix](text)
    expected[table]["sandbox"] = sbx.json("mcp", "config", client)["entry"]
    assert PARSERS[link.suffix](after) == expected


def test_an_existing_entry_is_kept_and_not_shown(sbx):
    text = json.dumps({"mcp": {"sandbox": {"command": ["/old/sbx"], "environment": {"T": TOKEN}}}})
    first = write(sbx.folder / "config/opencode/opencode.json", "{}")
    second = write(sbx.folder / "config/opencode/opencode.jsonc", text)
    out = sbx("mcp", "install", "opencode").stdout
    assert re.search(f"kept +OpenCode: {second}", out) and f"does not name {EXE}" in out
    assert TOKEN not in out
    assert (first.read_text(), second.read_text()) == ("{}", text)


@pytest.mark.parametrize(
    "client, text",
    [
        ("cursor", f'{{\n"token": {TOKEN}}}'),
        ("codex", f"\ntoken = {TOKEN}"),
        ("goose", f"a: 1\nextensions: {TOKEN}"),
    ],
)
def test_a_broken_file_stays_and_the_others_go_on(sbx, client, text):
    file = write(sbx.folder / CLIENTS[client][0], text)
    (sbx.folder / ".gemini").mkdir()
    out = sbx("mcp", "install", status=1).stdout
    assert f"{file}: line 2" in out and sbx("mcp", "config", client).stdout in out
    assert TOKEN not in out and file.read_text() == text
    assert EXE in (sbx.folder / ".gemini/settings.json").read_text()
    result = sbx.json("mcp", "install", client, status=1)
    assert not result["ok"] and statuses(result["clients"]) == ["failed"]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("gone", path)])
def test_what_is_no_file_is_left_alone(sbx, make):
    file = sbx.folder / ".claude.json"
    make(file)
    before = file.lstat()
    assert statuses(sbx.json("mcp", "install", "claude", status=1)["clients"]) == ["failed"]
    assert file.lstat().st_ino == before.st_ino


@pytest.mark.parametrize(
    "client, program", [("claude-code", "claude"), ("vscode", "code"), ("copilot", "copilot")]
)
def test_it_prefers_the_clients_own_command(sbx, client, program):
    config = sbx.json("mcp", "config", client)
    file = write(sbx.folder / CLIENTS[client][0], "{}")
    theirs = json.dumps(json.loads(config["text"]))
    log = double(sbx, program, f"open({str(file)!r}, 'w').write({theirs!r}); print({TOKEN!r})")
    result = sbx.json("mcp", "install", env={"SANDBOX_TOKEN": TOKEN})
    assert [(c["status"], c["by"]) for c in result["clients"]] == [("added", "command")]
    sbx("mcp", "install")
    assert file.read_text() == theirs

    *words, last = json.loads(log.read_text())
    if client == "claude-code":
        assert words == ["mcp", "add-json", "--scope", "user", "sandbox"]
        assert json.loads(last) == config["entry"]
    elif client == "vscode":
        assert words == ["--add-mcp"] and json.loads(last) == {"name": "sandbox", **config["entry"]}
    else:
        assert [*words[-3:], last] == ["sandbox", "--", EXE, "mcp"]
        assert "SANDBOX_TOKEN=${SANDBOX_TOKEN}" in words and "3600000" in words


def test_a_file_with_comments_is_not_handed_to_the_command(sbx):
    file = write(sbx.folder / ".copilot/mcp-config.json", "// mine\n{}")
    log = double(sbx, "copilot")
    assert sbx.json("mcp", "install")["clients"][0]["by"] == "file"
    assert file.read_text().startswith("// mine\n") and not log.exists()


@pytest.mark.parametrize("status, note", [(3, "exited with status 3"), (0, "did not add")])
def test_it_edits_the_file_when_the_command_adds_nothing(sbx, status, note):
    file = sbx.folder / ".claude.json"
    double(sbx, "claude", f"json.dump({{'new': 1}}, open({str(file)!r}, 'w')); sys.exit({status})")
    assert note in sbx("mcp", "install").stdout
    assert list(json.loads(file.read_text())) == ["new", "mcpServers"]


def test_an_interrupt_ends_the_command(sbx):
    log = double(sbx, "claude", "time.sleep(1000)")
    with sbx.spawn("mcp", "install") as process:
        wait_until(log.exists, "the command runs")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not (sbx.folder / ".claude.json").exists()


def test_no_mcp_installs_only_the_skill(sbx):
    log = double(sbx, "claude")
    result = sbx.json("mcp", "install", "--no-mcp")
    assert result["clients"] == [] and statuses(result["skills"]) == ["added", "added"]
    assert not log.exists() and not (sbx.folder / ".claude.json").exists()
    for folder in (".claude", ".agents"):
        text = (sbx.folder / folder / "skills/sbx/SKILL.md").read_text()
        assert text.startswith((ROOT / "skills/sbx/SKILL.md").read_text()) and EXE in text
        assert yaml.safe_load(text.split("---")[1])["name"] == "sbx"
    sbx.error("mcp", "install", "claude-desktop", "--no-mcp", status=2, code="invalid_request")


def test_a_skill_is_updated_unless_the_user_changed_it(sbx):
    (sbx.folder / "older/bin").mkdir(parents=True)
    (sbx.folder / "older/lib").symlink_to(SBX.parent.parent / "lib")
    other = shutil.copy(SBX, sbx.folder / 'older/bin/an "older" sbx')
    skill = sbx.folder / ".agents/skills/sbx/SKILL.md"
    install_other = [other, "mcp", "install", "codex"]
    subprocess.run(install_other, env=sbx.env, check=True, capture_output=True)
    servers = tomllib.loads((sbx.folder / ".codex/config.toml").read_text())["mcp_servers"]
    assert servers["sandbox"]["command"] == str(other)
    assert statuses(sbx.json("mcp", "install")["skills"]) == ["updated"]
    assert EXE in skill.read_text()

    edited = skill.read_text() + "Mine.\n"
    skill.write_text(edited)
    assert "not as sbx wrote it" in sbx("mcp", "install").stdout
    assert skill.read_text() == edited


def test_sandbox_mcp_names_the_sbx_beside_it(sbx):
    server = [SBX.with_name("sandbox-mcp"), "config"]
    printed = subprocess.run(server, env=sbx.env, check=True, capture_output=True, text=True)
    assert printed.stdout == sbx("mcp", "config").stdout


@pytest.mark.parametrize("form", ["${%s}", "${%s:-}", "${env:%s}", "{env:%s}"])
def test_a_reference_that_a_client_left_unexpanded_is_unset(sbx, form):
    assert sbx.json("list", env={"SANDBOX_URL": form % "SANDBOX_URL"})["sandboxes"] == []


def test_mistakes_get_suggestions_and_help_lists_the_clients(sbx):
    wrong = {"status": 2, "code": "invalid_request"}
    assert "did you mean cursor?" in sbx.error("mcp", "install", "cursr", **wrong)
    assert "did you mean codex?" in sbx.error("mcp", "config", "codx", **wrong)
    assert "did you mean mcp install?" in sbx.error("mcp", "instal", **wrong)
    assert ", ".join(CLIENTS) in sbx.error("mcp", "config", "emacs", **wrong)
    for command in ("config", "install"):
        text = sbx("mcp", command, "--help").stdout
        assert text == sbx("help", "mcp", command).stdout
        assert ", ".join(CLIENTS) in " ".join(text.split()) and "Examples:" in text
    assert not files(sbx)
