"""The man page, and completions as the real shells work them."""

import os
import re
import select
import subprocess

import pytest

from harness import PATIENCE

START = {
    "bash": (["bash", "--norc", "-i"], "source ./_sbx"),
    "zsh": (["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -uD"),
}
COMPLETED = {
    "sbx insta": "sbx install-test",
    "sbx help deto": "sbx help detonate",
    "sbx run app.exe --keep-on": "sbx run app.exe --keep-on-failure",
    "sbx job --network fi": "sbx job --network firewall",
    "sbx mcp inst": "sbx mcp install",
    "sbx mcp install --no-m": "sbx mcp install --no-mcp",
    "sbx ui tog": "sbx ui toggle",
    "sbx ui toggle --nam": "sbx ui toggle --name",
    "sbx run --test some": "sbx run --test some-file",
    "sbx job -- ls --netw": "sbx job -- ls --netw",
}


@pytest.fixture
def write_script(sbx):
    (sbx.folder / "some-file").touch()
    return lambda shell: (sbx.folder / "_sbx").write_text(sbx("help", shell).stdout)


@pytest.mark.parametrize("shell", START)
def test_a_tab_completes(sbx, write_script, shell):
    write_script(shell)
    command, start = START[shell]
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = {**sbx.env, "TERM": "vt100"}
    with subprocess.Popen(
        ["setsid", "-c", *command], cwd=sbx.folder, env=env, **streams
    ) as process:

        def enter(line):
            os.write(ours, f"{line}\n".encode())
            shown = b""
            while not (found := re.search(rb"<<(sbx.*)>>.*ready2>", shown, re.S)):
                assert select.select([ours], [], [], PATIENCE)[0], shown
                shown += os.read(ours, 4096)
            return found[1].decode().strip()

        try:
            enter(f'{start}; PS1=ready$((1+1))">"; sbx() {{ echo "<<"sbx "$@>>"; }}; sbx')
            assert {typed: enter(f"{typed}\t") for typed in COMPLETED} == COMPLETED
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_fish_completes(sbx, write_script):
    write_script("fish")
    script = "source _sbx; for typed in $argv; complete -C $typed; echo ==; end"
    command = ["fish", "--no-config", "-c", script, *COMPLETED]
    said = subprocess.run(command, cwd=sbx.folder, env=sbx.env, capture_output=True, text=True)
    offers = [re.findall(r"^[^\t\n]+", part, re.M) for part in said.stdout.split("==\n")[:-1]]
    assert said.stderr == ""
    assert offers == [[new.split()[-1]] if new != old else [] for old, new in COMPLETED.items()]


def test_the_man_page_says_all_that_the_reference_does(sbx):
    command = ["groff", "-man", "-Tutf8", "-ww", "-P-cbou"]
    shown = subprocess.run(command, input=sbx("help", "man").stdout.encode(), capture_output=True)
    assert shown.stderr == b""
    page = "".join(shown.stdout.decode().split())
    blocks = re.findall(r"```text\n(.*?)```", sbx("help", "reference").stdout, re.S)
    lines = [re.sub(r"^Usage:|^Examples:|\s", "", line) for line in "".join(blocks).splitlines()]
    assert len(lines) > 500 and [line for line in lines if line not in page] == []
