import ctypes
import os
import shutil
import signal

import pytest

from harness import FOREIGN, Sbx, bury_supervisors, descendants, wait_until
from hosts import ordinary_user
from mcp_client import Client, connections, schema_problems
from serving import Server
from windows_host import sbx_exe_that_leaves_nothing, windows_host

PR_SET_CHILD_SUBREAPER = 36


def pytest_configure():
    # Whatever sbx leaves running then stays below this process, where the fixtures look for it.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # What nohup or a shell's & ignores, sbx would ignore too. A handler is not inherited.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    skips = f", {skipped} skipped" if skipped else ""
    print(f"{passed} passed, {failed + errors} failed{skips}")


def sbx_that_leaves_nothing(folder):
    before = set(descendants())
    sbx = Sbx(folder)
    yield sbx
    try:
        # From elsewhere and without the config, which the test may have broken on purpose.
        sbx("stop", "--all", cwd="/", env={"XDG_CONFIG_HOME": "/nonexistent"})
        wait_until(lambda: not set(descendants()) - before, "sbx's processes have gone", 15)
        assert not list(sbx.home.glob("live/*"))
        assert [finding.read_text() for finding in folder.glob("finding.*")] == []
    finally:
        for pid in set(descendants()) - before:
            os.kill(pid, signal.SIGKILL)
        bury_supervisors()


@pytest.fixture
def sbx(tmp_path):
    """sbx with nothing running. Afterwards, checks that it left no process or live state."""
    yield from sbx_that_leaves_nothing(tmp_path)


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    """sbx with one sandbox running, shared by a module's tests."""
    for sbx in sbx_that_leaves_nothing(tmp_path_factory.mktemp("box")):
        sbx.sandbox = sbx.json("start")["sandbox"]
        yield sbx


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """`sbx serve`, shared by a module's tests. Afterwards, its sandboxes are deleted."""
    for sbx in sbx_that_leaves_nothing(tmp_path_factory.mktemp("server")):
        with Server(sbx) as running:
            yield running


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    """Wine standing in for a Windows host, shared by a module's tests."""
    with windows_host(tmp_path_factory.mktemp("windows")) as host:
        yield host


@pytest.fixture
def sbx_exe(windows, tmp_path):
    """As `sbx`, but sbx.exe, with the double of Windows Sandbox. It must refuse nothing."""
    yield from sbx_exe_that_leaves_nothing(windows, tmp_path)


@pytest.fixture(scope="session")
def powershell(tmp_path_factory):
    """The variables under which sandboxes have a real PowerShell: `sbx.env.update(powershell)`."""
    sbx = Sbx(tmp_path_factory.mktemp("powershell"))
    sbx.use_own_cache()
    sbx("runtime", "add", "powershell", FOREIGN / "powershell")
    yield {"SBX_CACHE": sbx.env["SBX_CACHE"]}
    shutil.rmtree(sbx.folder)


@pytest.fixture(scope="session")
def user():
    """An ordinary user. One for all tests, as each user needs a base prefix built."""
    with ordinary_user() as user:
        yield user


@pytest.fixture(params=["as invoked", "ordinary user"])
def anyone(request, sbx, user):
    """sbx as whoever runs the tests, which may be root, and then without privileges."""
    return user.take_over(sbx) if request.param == "ordinary user" else sbx


@pytest.fixture(scope="module")
def mcp_transcript(tmp_path_factory):
    """What MCP servers sent to a module's tests. Afterwards, checks it all against the schemas."""
    messages = []
    yield messages
    client = Client(Sbx(tmp_path_factory.mktemp("tools")))
    with client.process:
        tools = client.result("tools/list")["tools"]
        client.close()
    assert schema_problems(tools, messages) == []


@pytest.fixture
def connect(sbx, mcp_transcript):
    """Starts `sbx mcp` and returns its client."""
    yield from connections(sbx, mcp_transcript)


@pytest.fixture
def agent(box, mcp_transcript):
    """An MCP client beside the module's sandbox."""
    for connect in connections(box, mcp_transcript):
        yield connect()
