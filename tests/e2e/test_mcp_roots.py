"""Which host paths an MCP client can reach. sandbox_deps reads one without needing a sandbox."""

import shutil

import pytest

from harness import HELLO
from mcp_client import both_generations

SETTING = "SANDBOX_MCP_ALLOWED_ROOTS"


@pytest.fixture
def folders(sbx):
    """Two folders in the home folder, each with an app."""
    made = [sbx.folder / "my project é", sbx.folder / "private"]
    for folder in made:
        folder.mkdir()
        shutil.copy(HELLO, folder)
    return made


def allows(client, path):
    answer = client.finish(client.begin("deps", path=str(path)))
    if answer.is_error:
        assert answer["error"]["code"] == "denied" and SETTING in answer.text
    return not answer.is_error


def test_the_launch_folder_is_the_default_root(connect, folders):
    project, private = folders
    (project / "link").symlink_to(private)
    client = connect(cwd=project)
    assert allows(client, "hello.exe") and allows(client, project / "hello.exe")
    for path in (private / "hello.exe", "../private/hello.exe", "link/hello.exe", private / "no"):
        assert not allows(client, path)


def test_every_host_path_is_held_to_the_roots(sbx, connect, folders):
    project, private = folders
    outside = str(private / "hello.exe")
    client = connect(cwd=project)
    for tool, arguments in [
        ("run", {"path": outside}),
        ("run", {"path": "hello.exe", "provision": [outside]}),
        ("run", {"path": "hello.exe", "testScript": outside}),
        ("copy_in", {"host_path": outside, "wait": False}),
    ]:
        assert SETTING in client.refusal(tool, "denied", **arguments)
    assert not list(sbx.home.glob("runs/*"))


def test_the_users_sandbox_is_no_way_around_the_roots(sbx, connect, folders):
    project, private = folders
    sbx("create", "--name", "wide", "--rw", private)
    sbx("create", "--name", "narrow", "--workspace", project)
    client = connect(cwd=project)
    for tool, arguments in [
        ("exec", {"sandbox": "wide", "command": "true"}),
        ("fork", {"sandbox": "wide"}),
        ("checkpoint", {"sandbox": "wide", "name": "copy"}),
        ("create", {"parent": "wide"}),
    ]:
        assert str(private) in client.refusal(tool, "denied", **arguments)
    client("create", parent="narrow")
    assert client("exec", command="ls")["stdout"] == "hello.exe\n"


def test_neither_the_home_folder_nor_what_holds_it_becomes_a_root(sbx, connect, folders):
    app = folders[0] / "hello.exe"
    for wide in (sbx.folder, sbx.folder.parent, sbx.folder.parents[-1]):
        assert not allows(connect(cwd=wide), app)
        assert not allows(connect(cwd=folders[0], roots=[wide.as_uri()]), app)


@both_generations
def test_the_clients_roots_replace_the_launch_folder(connect, folders, version):
    project, private = folders
    client = connect(version=version, cwd=private, roots=["other:scheme", project.as_uri()])
    assert allows(client, project / "hello.exe") and allows(client, "hello.exe")
    assert not allows(client, private / "hello.exe")
    client.roots = [private.as_uri()]
    client.notify("notifications/roots/list_changed")
    assert allows(client, private / "hello.exe") and not allows(client, project / "hello.exe")


@both_generations
def test_a_client_with_no_roots_gets_the_launch_folder(connect, folders, version):
    assert allows(connect(version=version, cwd=folders[0], roots=[]), "hello.exe")


@both_generations
def test_the_setting_outranks_the_client(connect, folders, version):
    project, private = folders
    client = connect(version=version, cwd=private, roots=[private.as_uri()], env={SETTING: project})
    assert allows(client, project / "hello.exe")
    assert not allows(client, private / "hello.exe")
