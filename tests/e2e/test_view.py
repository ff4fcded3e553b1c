"""The live view, and a tunnel's page, in Chromium. One browser, server and `sbx view` serve all."""

import json
import re
import shutil
from pathlib import Path

import pytest

from browser import Browser
from conftest import sbx_that_leaves_nothing
from harness import FOREIGN, HELLO, PATIENCE, wait_until
from serving import Server
from visitors import visit

MARKUP = "<img src=x onerror=alert(1)><b>"
RISKY = "git push --force 2>/dev/null; echo went on"  # where there is no repository


@pytest.fixture(scope="module")
def sbx(tmp_path_factory):
    yield from sbx_that_leaves_nothing(tmp_path_factory.mktemp("view"))


@pytest.fixture(scope="module")
def server(sbx):
    tools = {"PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin"}
    with Server(sbx, env={**tools, "SBX_TOOLS_DIR": (FOREIGN / "vite").resolve()}) as running:
        yield running


class View:
    def __init__(self, process):
        self.address = process.stdout.readline().split()[-1].decode()
        self.page, self.token = self.address.split("#token=")

    def ask(self, action, headers=None, **arguments):
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        return visit(self.page, f"/v1/view/{action}", "POST", json.dumps(arguments), headers)


@pytest.fixture(scope="module")
def view(sbx):
    with sbx.spawn("view") as process:
        try:
            yield View(process)
        finally:
            process.terminate()
        assert process.wait(PATIENCE) == 0


@pytest.fixture(scope="module")
def chromium(sbx):
    with Browser(sbx.folder / "browser") as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.faults.clear()
    yield chromium
    chromium.open("about:blank")
    assert chromium.faults == []


def sign_in(browser, server, token):
    browser.open(f"{server.url}/")
    browser.find("#identity button, #token")
    if "Sign out" in browser.text():
        browser.click("button", "Sign out")
    browser.click("#token")
    browser.insert(token)
    browser.click("button", "Sign in")


def is_watched(home):
    return any(home.glob("listeners/*/*"))


def test_sbx_view_answers_only_its_own_page_with_its_own_token(view):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/view/#token=[0-9a-f]{32}", view.address)
    assert view.ask("overview").status == 200
    assert view.ask("overview", {"Authorization": f"Bearer {view.token[::-1]}"}).status == 401
    assert view.ask("overview", {"Host": "rebound.test"}).status == 403
    assert view.ask("overview", {"Origin": "http://app.localhost"}).status == 403
    assert view.ask("exec", argv=["true"]).status == 404
    assert view.ask("eval", judge="true").status == 403
    assert view.ask("report", sandbox="../..").status == 404
    policy = visit(view.page, "/view/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_open_keeps_the_token_off_command_lines(sbx, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/a && mv {tmp_path}/a {tmp_path}/opened\n')
    opener.chmod(0o755)
    with sbx.spawn("view", "--open", env={"PATH": f"{tmp_path}:/usr/bin:/bin"}) as process:
        try:
            address = View(process).address
            wait_until((tmp_path / "opened").exists, "the browser is started")
            page = Path((tmp_path / "opened").read_text().strip())
            assert address in page.read_text() and page.parent.stat().st_mode & 0o77 == 0
        finally:
            process.terminate()
    assert not page.parent.exists()


def test_a_sandboxs_commands_are_shown_as_text_and_it_can_be_stopped(sbx, view, browser):
    made = sbx.json("create", "--name", "<i>build")
    sbx("exec", "--shell", f"echo '{MARKUP}\u202e'; exit 2", status=2)
    browser.open(view.address)
    browser.click("a", "<i>build")
    assert "token" not in browser.evaluate("location.href")
    browser.click("summary", "exit 2")
    browser.find("pre", f"{MARKUP}\\u202e\n")
    assert browser.evaluate("document.querySelectorAll('main img, main b, main i').length") == 0
    browser.click(".tabs a", "Evaluation")
    browser.find("dd", "1 command")
    browser.click("button", "Stop")
    browser.find("h1 .pill", "ended")
    assert sbx.audit(made["sandbox"])[-1]["event"] == "stopped"
    browser.click("nav a", "Runs")
    browser.find("td", "<i>build")


def test_the_page_follows_the_systems_colours(view, browser):
    browser.open(view.address)
    browser.find("h1", "Sandboxes")
    for scheme, is_bright in ("dark", False), ("light", True):
        browser.prefer(scheme)
        assert (min(browser.picture().getpixel((5, 800))) > 128) == is_bright


def test_a_desktop_is_shown_and_takes_the_mouse_and_the_keyboard(sbx, view, browser):
    sandbox = sbx.json("start")["sandbox"]
    sbx("launch", sbx.json("push", HELLO)["path"])
    browser.open(f"{view.page}#/sandbox/{sandbox}/")

    def place_of(control):
        """Where the page outlines it on the screen."""
        row = browser.find(".tree .control", control)
        browser.mouse("Moved", row["x"] + 5, row["y"] + 5)
        box = browser.find(".marker")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    edit, greet = place_of("#101"), place_of("#102")
    wait_until(lambda: browser.picture().getpixel(edit) == (255, 255, 255), "the field is drawn")
    browser.click_at(*edit)
    browser.press(*"no", "Home", "Delete", "Delete", *"Ada+(é)x", "Backspace")
    browser.click_at(*greet)
    browser.find(".tree .control", "Hello, Ada+(é)!")

    browser.click(".tree .control", "#101")
    browser.click("aside input")
    browser.evaluate("document.activeElement.select()")
    browser.insert(MARKUP)
    browser.click("aside footer button", "Set")
    browser.click(".tree .control", "#102")
    browser.click("aside footer button", "Click")
    browser.find(".tree .control", f"Hello, {MARKUP}!")
    assert not list((sbx.home / "runs" / sandbox).glob("out/*.png"))
    sbx("stop", "--sandbox", sandbox)


def test_a_clients_report_is_shown_with_no_origin(sbx, server, browser):
    api = server.client("testers")
    run = sbx.json("run", HELLO, "--wait", "0.1", env=api.env)
    again = f"/v1/sandboxes/{run['sandbox']}/report", {"verdict": "fail"}
    api.refusal(409, "conflict", "POST", *again)
    sign_in(browser, server, api.token)
    browser.find("td", run["reason"])
    browser.click("a", "hello.exe")
    look = """location.href == 'about:srcdoc' && document.readyState == 'complete' &&
        document.images[0]?.naturalWidth &&
        [origin, document.body.innerText, getComputedStyle(document.body).maxWidth]"""
    origin, text, width = wait_until(lambda: browser.evaluate_in_frame(look), "it is shown")
    assert origin == "null" and run["reason"] in text and width != "none"


def test_a_reports_script_does_not_run(server, browser):
    api = server.client("forgers")
    sandbox = api.create()
    page = "<body>as sent<script>document.body.textContent = 'a script ran'</script>"
    api.ok("POST", f"/v1/sandboxes/{sandbox}/report", {"verdict": "pass", "html": page})
    browser.open(f"{server.url}/view/#token={api.token}")
    browser.click("a", sandbox)
    look = "location.href == 'about:srcdoc' && document.readyState == 'complete' && document.body"
    shown = wait_until(lambda: browser.evaluate_in_frame(f"{look}.innerText"), "it is shown")
    assert shown == "as sent"
    wait_until(lambda: browser.text() and browser.faults, "the browser says so")
    assert "Blocked script execution" in browser.faults.pop()


def test_a_command_waits_while_the_page_is_open_and_can_be_decided_there(sbx, view, browser):
    sandbox = sbx.json("create")["sandbox"]
    wait_until(lambda: not is_watched(sbx.home), "no earlier page listens")
    browser.open(view.address)
    wait_until(lambda: is_watched(sbx.home), "the page listens")
    for choice, status in ("Deny", 126), ("Approve", 0):
        with sbx.spawn("exec", "--sandbox", sandbox, "--shell", f"{RISKY} {status}") as command:
            browser.find(".approval pre", f"{RISKY} {status}")
            browser.click(".approval button:enabled", choice)
            assert command.wait(PATIENCE) == status

    sbx("stop", "--sandbox", sandbox)


def test_a_tenant_sees_its_own_and_only_an_admin_sees_all_and_approves(server, browser):
    acme, globex = server.client("acme"), server.client("globex")
    ours, theirs = acme.create(name="ours"), globex.create(name="theirs")
    sign_in(browser, server, "wrong")
    browser.find(".problem", "wrong")
    sign_in(browser, server, acme.token)
    browser.find("td", "ours")
    assert "theirs" not in browser.text()
    for action in "sandbox", "report", "screen", "eval", "ui", "stop":
        acme.refusal(404, "not_found", "POST", f"/v1/view/{action}", {"sandbox": theirs})
    for action in "approve", "deny", "watch", "overview?tenant=globex":
        acme.refusal(403, "denied", "POST", f"/v1/view/{action}", {})
    server.stranger.refusal(401, "unauthorized", "POST", "/v1/view/overview", {})

    sign_in(browser, server, server.token("operators", admin=True))
    browser.click("a", "theirs")
    browser.find(".heading", "globex")
    wait_until(lambda: is_watched(server.home("globex")), "the page listens")
    started = globex.ok("POST", f"/v1/sandboxes/{theirs}/exec?wait=0", {"command": RISKY})
    browser.click(".approval button:enabled", "Approve")
    assert globex.finish(started)["result"]["stdout"] == "went on\n"
    assert ours in json.dumps(acme.ok("POST", "/v1/view/overview", {}))


def test_vite_reloads_a_module_through_a_tunnel(server, browser):
    api = server.client("web")
    sandbox = api.create(exposures=[{"container_port": 5173}])
    url = api.inspect(sandbox)["tunnels"][0]["public_url"]

    def write(name, text):
        assert api.exec(sandbox, "sh", "-c", f'echo "$0" > {name}', text)["exit_code"] == 0

    module = "document.body.textContent = '{}'; import.meta.hot.accept()"
    write("index.html", "<body><script type=module src=/main.js></script>")
    write("main.js", module.format("first"))
    vite = (FOREIGN / "vite/node_modules/vite/bin/vite.js").resolve()
    api.exec(sandbox, "sh", "-c", f"node {vite} >/tmp/log 2>&1 &")
    wait_until(lambda: api.inspect(sandbox)["tunnels"][0]["ready"], "Vite listens")
    browser.open(url)
    browser.find("body", "first")
    wait_until(lambda: "[vite] connected." in browser.heard(), "its WebSocket is open")
    browser.evaluate("window.sameLoad = true")
    write("main.js", module.format("second"))
    browser.find("body", "second")
    assert browser.evaluate("window.sameLoad") is True
