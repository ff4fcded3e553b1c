"""Drives Chromium over its DevTools pipe. It can resolve no name but those of the loopback."""

import base64
import io
import itertools
import json
import os
import select
import shutil
import subprocess

from PIL import Image

from harness import PATIENCE, wait_until

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # The first lets us look into a sandboxed frame from its page; the others would only cost time.
    "--disable-features=IsolateSandboxedIframes,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    *["--no-sandbox"] * (os.geteuid() == 0),
]
FIND = """(selector, text) => [...document.querySelectorAll(selector)]
    .find((each) => each.checkVisibility() && each.textContent.includes(text))"""


class Browser:
    """`with Browser(folder) as browser`: one tab. `faults` has its uncaught errors and what its
    content security policy has blocked."""

    def __init__(self, folder):
        assert shutil.which("chromium"), "run `make test-tools`"
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
            + [shutil.which("chromium"), *FLAGS, f"--user-data-dir={folder}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={"PATH": "/usr/bin:/bin", "HOME": str(folder)},
        )
        self.ids = itertools.count(1)
        self.unread = b""
        self.session = {}
        self.faults = []
        self.console = []

    def __enter__(self):
        def pages():
            return [t for t in self.send("Target.getTargets")["targetInfos"] if t["type"] == "page"]

        tab = wait_until(pages, "the browser has a tab")[0]["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=tab, flatten=True)
        for domain in "Page", "Runtime", "Log":
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400, 900)
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.stdin.close()  # which ends it
            try:
                self.process.wait(PATIENCE)
            finally:
                self.process.kill()

    def _post(self, method, **params):
        message = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        return message["id"]

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the browser hangs"
            assert (more := self.process.stdout.read(1 << 20)), "the browser has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        return json.loads(text)

    def send(self, method, **params):
        wanted = self._post(method, **params)
        while (message := self._receive()).get("id") != wanted:
            event, details = message.get("method"), message.get("params", {})
            if event == "Page.javascriptDialogOpening":
                self._post("Page.handleJavaScriptDialog", accept=True)
            elif event == "Runtime.consoleAPICalled":
                self.console += [each.get("value") for each in details["args"]]
            elif event == "Runtime.exceptionThrown":
                self.faults.append(details["exceptionDetails"])
            elif event == "Log.entryAdded" and details["entry"]["source"] == "security":
                self.faults.append(details["entry"]["text"])
        return message.get("result", {})  # none while a page is being replaced

    def evaluate(self, expression, **where):
        answer = self.send(
            "Runtime.evaluate",
            expression=expression,
            returnByValue=True,
            awaitPromise=True,
            **where,
        )
        return answer.get("result", {}).get("value")

    def evaluate_in_frame(self, expression):
        """In the innermost frame, even if that may run no script of its own."""
        tree = self.send("Page.getFrameTree")["frameTree"]
        while "childFrames" in tree:
            tree = tree["childFrames"][0]
        world = self.send("Page.createIsolatedWorld", frameId=tree["frame"]["id"])
        return world and self.evaluate(expression, contextId=world["executionContextId"])

    def open(self, url):
        self.send("Page.navigate", url=url)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send("Emulation.setEmulatedMedia", features=features)

    def heard(self):
        """What pages have written to the console."""
        self.evaluate("0")
        return self.console

    def text(self):
        return self.evaluate("document.body?.innerText") or ""

    def find(self, selector, text=""):
        """Waits for such an element, and gives its place."""
        element = f"({FIND})({json.dumps(selector)}, {json.dumps(text)})"
        place = f"{element}?.scrollIntoView({{block: 'nearest'}}), {element}"
        try:
            return wait_until(
                lambda: self.evaluate(f"({place})?.getBoundingClientRect().toJSON()"),
                f"the page has {selector} with {text!r}",
            )
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.text()} {self.faults}") from None

    def mouse(self, kind, x, y, **more):
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def click_at(self, x, y):
        for kind in "Pressed", "Released":
            self.mouse(kind, x, y, button="left", clickCount=1)

    def click(self, selector, text=""):
        box = self.find(selector, text)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def press(self, *keys):
        for key in keys:
            text = {"text": key} if len(key) == 1 else {}
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, **text)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key)

    def insert(self, text):
        self.send("Input.insertText", text=text)

    def picture(self):
        data = self.send("Page.captureScreenshot")["data"]
        return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")
