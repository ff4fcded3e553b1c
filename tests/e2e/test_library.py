"""libsbx: the programs of tests/library/, and the example against an installed copy."""

import os
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, SBX, wait_until
from serving import Server

TREE = SBX.parent.parent if SBX.parent.parent != BUILD else BUILD / "linux"
VERSION = re.search(r"sbx VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
EXAMPLE = ROOT / "samples/library"
HEADER = (ROOT / "include/sbx.h").read_text()
PUBLIC = set(re.findall(r"\b(sbx_\w+)\(", re.sub(r"/\*.*?\*/", "", HEADER, flags=re.S)))


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_program(sbx, program, *words, **options):
    """Runs `program` with the variables that sbx would get."""
    own, sbx.program = sbx.program, program
    try:
        return sbx(*words, **options)
    finally:
        sbx.program = own


def play(sbx, *words, kind="shared", **options):
    done = as_program(sbx, TREE / f"tests/host-{kind}", *words, **options)
    assert done.stdout + done.stderr == ""


@pytest.fixture
def project(sbx):
    (sbx.folder / "project").mkdir()
    return sbx.folder / "project"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD / "linux", "--prefix", prefix)
    return prefix


@pytest.mark.parametrize(
    "command",
    [
        ["nm", "-D", BUILD / "lib/libsbx.so"],
        ["nm", "-g", BUILD / "lib/libsbx.a"],
        ["x86_64-w64-mingw32-nm", "-g", BUILD / "windows/lib/libsbx.a"],
    ],
)
def test_it_exports_what_the_header_declares_and_no_more(command):
    assert set(re.findall(r"^\w+ \w (\S+)$", run(*command, "--defined-only"), re.M)) == PUBLIC


def test_the_dll_does_too():
    table = run("x86_64-w64-mingw32-objdump", "-p", BUILD / "windows/bin/libsbx.dll")
    assert set(re.findall(r"^\t\[ *\d+\] (?:\+base.* )?(\w+)(?<!RVA)$", table, re.M)) == PUBLIC


@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++"])
def test_the_header_stands_alone(language):
    flags = [*language.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
    run("clang", *flags, ROOT / "include/sbx.h")


@pytest.mark.parametrize("kind", ["shared", "static"])
def test_results_errors_commands_events_and_the_evaluation(sbx, project, kind):
    play(sbx, "plain", VERSION, kind=kind)
    play(sbx, "work", project, kind=kind)
    assert [change["path"] for change in sbx.json("changes", cwd=project)["changes"]] == ["made"]


def test_approvals_reach_the_callbacks(sbx, project):
    outsider = f"{SBX} exec --sandbox mine 'git push --force ; true' </dev/null 2>/dev/null"
    play(sbx, "approve", outsider, cwd=project)


def test_many_threads(sbx):
    play(sbx, "threads")


def test_its_host_notices_nothing(sbx, project):
    play(sbx, "undisturbed", project, env={"SBX_DEBUG": "trace"})


def test_a_sandbox_ends_with_the_program(sbx):
    play(sbx, "abandon")
    wait_until(lambda: not list(sbx.home.glob("live/*")), "its sandbox has ended")
    assert sbx.audit(sbx.json("runs")["runs"][-1]["sandbox"])


def test_it_works_through_a_server(sbx):
    with Server(sbx) as server:
        play(sbx, "work", env={**server.client().env, "SBX_HOME": sbx.folder / "client"})
        assert len(list(server.home("acme").glob("runs/*"))) == 1


def test_on_wine_with_the_double_of_windows_sandbox(sbx_exe):
    programs = BUILD / "windows/tests"
    found = {"WINEPATH": BUILD / "windows/bin"}
    sbx_exe("plain", VERSION, program=programs / "host-static.exe", env=found)
    sbx_exe("echo", "windows-sandbox", program=programs / "host-shared.exe", env=found)


def check_example(sbx, program, project, prefix, **options):
    line = "echo hello > new; grep -o '/[^ ]*/sbx-guest ' /proc/self/mountinfo"
    said = as_program(sbx, program, line, cwd=project, **options).stdout
    assert f"{prefix.name}/lib/sbx/guest/sbx-guest" in said
    assert said.endswith("changed: new\nverdict: clean\n") and not (project / "new").exists()


def test_the_example_builds_with_pkg_config(sbx, project, installed):
    env = {**os.environ, "PKG_CONFIG_PATH": installed / "lib/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "sbx", env=env).split()
    program = sbx.folder / "example"
    run("cc", "-Wall", "-Werror", EXAMPLE / "example.c", *flags, "-o", program)
    # The shared library goes wherever its installation is moved.
    moved = sbx.folder / "moved"
    shutil.copytree(installed, moved, symlinks=True, copy_function=os.link)
    found = {"LD_LIBRARY_PATH": moved / "lib"}
    check_example(sbx, program, project, moved, env=found)
    asked = as_program(
        sbx, program, "git push --force", stdin=b"n", env=found, cwd=project, status=126
    )
    assert "Run it?" in asked.stdout
    lost = as_program(sbx, program, env={**found, "SBX_EXECUTABLE": "/bin/sh"}, status=125)
    assert "SBX_EXECUTABLE does not name an sbx" in lost.stderr


def test_the_example_builds_with_cmake(sbx, project, installed):
    tree = sbx.folder / "tree"
    run("cmake", "-S", EXAMPLE, "-B", tree, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installed}")
    run("cmake", "--build", tree)
    assert "libsbx" not in run("readelf", "-d", tree / "example-static")
    for name in "example", "example-static":
        check_example(sbx, tree / name, project, installed)
