"""An MCP client that can also misbehave. Everything that it receives is kept for validation."""

import base64
import io
import itertools
import json
import shutil
import subprocess
import threading
from contextlib import suppress

import pytest
from PIL import Image

from harness import FOREIGN, PATIENCE, ROOT

NODE_MODULES = FOREIGN / "node/node_modules"
META = "io.modelcontextprotocol/"
HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
both_generations = pytest.mark.parametrize("version", [HANDSHAKE, STATELESS])


def node(script, *words, env=None, stdin="", cwd=None):
    """Runs a script with the official packages at hand, and parses what it prints."""
    assert NODE_MODULES.is_dir() and shutil.which("node"), "run `make test-tools`"
    done = subprocess.run(
        [shutil.which("node"), ROOT / "tests/mcp" / script, *words],
        env={**(env or {}), "NODE_PATH": str(NODE_MODULES)},
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def schema_problems(tools, messages):
    return node("validate.js", stdin=json.dumps({"tools": tools, "messages": messages}))


class Answer(dict):
    """A tool's structuredContent, with the rest of its result as attributes."""

    def __init__(self, result):
        super().__init__(result["structuredContent"])
        self.is_error = result["isError"]
        self.text = result["content"][0]["text"]
        self.size = len(json.dumps(result))
        pictures = [base64.b64decode(part["data"], validate=True) for part in result["content"][1:]]
        self.picture = Image.open(io.BytesIO(pictures[0])) if pictures else None


class Client:
    def __init__(
        self, sbx, *words, version=HANDSHAKE, roots=None, user=None, greet=True, **options
    ):
        """`roots` is a list of URIs to offer, or None for a client without roots. `user` takes a
        form, and gives the answer or None to stay silent."""
        self.user = user
        self.version = version
        self.roots = roots
        self.process = sbx.spawn("mcp", *words, **options)
        self.ids = itertools.count(1)
        self.requests = {}
        self.received = []
        self.garbage = []
        self.ended = False
        self.changed = threading.Condition()
        self.writing = threading.Lock()
        self.reader = threading.Thread(target=self._read)
        self.reader.start()
        if greet and version != STATELESS:
            self.result(
                "initialize",
                protocolVersion=version,
                capabilities=self._offers(),
                clientInfo={"name": "test", "version": "1"},
            )
            self.notify("notifications/initialized")

    def _offers(self):
        offers = {"roots": self.roots, "elicitation": self.user}
        return {name: {} for name, offered in offers.items() if offered is not None}

    def _listed_roots(self):
        return {"roots": [{"uri": uri} for uri in self.roots]}

    def _read(self):
        for line in self.process.stdout:
            try:
                message = json.loads(line.decode())
            except ValueError:
                self.garbage.append(line)
                continue
            if message.get("method") == "roots/list":
                self.send({"id": message["id"], "result": self._listed_roots()})
            if message.get("method") == "elicitation/create":
                if answer := self.user(message["params"]):
                    self.send({"id": message["id"], "result": answer})
            with self.changed:
                self.received.append(message)
                self.changed.notify_all()
        with self.changed:
            self.ended = True
            self.changed.notify_all()

    def write(self, data):
        with self.writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def notify(self, method, **params):
        self.send({"method": method, "params": params})

    def ask(self, method, **params):
        """Sends a request and returns its id, which is also its progress token."""
        number = next(self.ids)
        meta = {"progressToken": number}
        if self.version == STATELESS:
            meta[META + "protocolVersion"] = STATELESS
            meta[META + "clientCapabilities"] = self._offers()
        self.requests[number] = {
            "id": number,
            "method": method,
            "params": {"_meta": meta, **params},
        }
        self.send(self.requests[number])
        return number

    def expect(self, matches):
        def find():
            return next(filter(matches, self.received), None)

        with self.changed:
            self.changed.wait_for(lambda: find() or self.ended, PATIENCE)
            assert find(), f"no such message; the last were {str(self.received[-3:])[:2000]}"
            return find()

    def response(self, number):
        return self.expect(lambda message: message.get("id") == number and "method" not in message)

    def has_answered(self, number):
        return any(m.get("id") == number and "method" not in m for m in self.received)

    def result(self, method, **params):
        response = self.response(self.ask(method, **params))
        assert "result" in response, response
        return response["result"]

    def error(self, method, **params):
        return self.response(self.ask(method, **params))["error"]

    def begin(self, tool, **arguments):
        return self.ask("tools/call", name=f"sandbox_{tool}", arguments=arguments)

    def finish(self, number):
        result = self.response(number)["result"]
        while result.get("resultType") == "input_required":
            answers = {
                key: self._listed_roots() if key == "roots" else self.user(wanted["params"])
                for key, wanted in result["inputRequests"].items()
            }
            state = {key: result[key] for key in ["requestState"] if key in result}
            params = self.requests[number]["params"]
            result = self.result("tools/call", **params, **state, inputResponses=answers)
        return Answer(result)

    def __call__(self, tool, *, fails=False, **arguments):
        answer = self.finish(self.begin(tool, **arguments))
        assert answer.is_error == fails, answer.text
        return answer

    def refusal(self, tool, code, **arguments):
        """Expects a tool error, and returns its text."""
        answer = self(tool, fails=True, **arguments)
        assert answer["error"]["code"] == code, answer.text
        assert answer["error"]["hint"] and answer["error"]["hint"] in answer.text
        return answer.text

    def close(self):
        """Disconnects, and returns the server's exit status."""
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.reader.join()
        return self.process.returncode

    def transcript(self):
        for message in self.received:
            params = message.get("params", {})
            number = params.get("progressToken") or params.get("_meta", {}).get(
                META + "subscriptionId"
            )
            number = number if "method" in message else message.get("id")
            yield {"message": message, "request": self.requests.get(number)}


def connections(sbx, transcript):
    """For a fixture: yields a function that connects, and checks each server's ending."""
    clients = []

    def connect(*words, env=None, **options):
        # However loaded the machine, only a test that asks for one gets an operation.
        clients.append(Client(sbx, *words, env={"SBX_MCP_WAIT": "1h", **(env or {})}, **options))
        return clients[-1]

    yield connect
    statuses = [client.close() for client in clients]
    for client, status in zip(clients, statuses):
        with client.process:
            assert (status, client.process.stderr.read()) in [(0, b""), (-9, b"")]
        assert not client.garbage
        transcript.extend(client.transcript())
