"""Runs the real `sbx serve` on loopback, and calls its API."""

import http.client
import json
import re
import select
from collections import namedtuple

from harness import PATIENCE

Answer = namedtuple("Answer", "status headers body")


class Api:
    """A caller with one token, or with none."""

    def __init__(self, server, token=None):
        self.server = server
        self.token = token

    @property
    def env(self):
        return {"SANDBOX_URL": self.server.url, "SANDBOX_TOKEN": self.token}

    def request(self, method, path, body=None, headers=None):
        """A body that is not bytes goes as JSON, and an answer in JSON comes back parsed."""
        fields = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if not isinstance(body, bytes | None):
            body = json.dumps(body).encode()
            fields["Content-Type"] = "application/json"
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, {**fields, **(headers or {})})
            response = connection.getresponse()
            data = response.read()
        finally:
            connection.close()
        is_json = data and response.headers.get_content_type() == "application/json"
        return Answer(response.status, response.headers, json.loads(data) if is_json else data)

    def ok(self, method, path, body=None, headers=None):
        answer = self.request(method, path, body, headers)
        assert answer.status < 300, answer.body
        return answer.body

    def refusal(self, status, code, method, path, body=None, headers=None):
        """Expects an error, and returns its message and hint as one string."""
        answer = self.request(method, path, body, headers)
        assert (answer.status, answer.body.get("code")) == (status, code), answer.body
        assert answer.body["request_id"] == answer.headers["X-Request-Id"]
        return f"{answer.body['message']} {answer.body['hint']}"

    def finish(self, answer):
        """The answer's operation, once it has ended."""
        operation = answer["operation"]
        if not operation["ended_at"]:
            operation = self.ok("GET", f"/v1/operations/{operation['id']}?wait=150")["operation"]
        assert operation["state"] in ("succeeded", "failed")
        return operation

    def perform(self, path, /, **arguments):
        return self.finish(self.ok("POST", path, arguments))

    def create(self, **spec):
        operation = self.perform("/v1/sandboxes", spec=spec)
        assert operation["state"] == "succeeded", operation
        return operation["sandbox"]

    def exec(self, sandbox, *argv, **arguments):
        operation = self.perform(f"/v1/sandboxes/{sandbox}/exec", argv=argv, **arguments)
        assert operation["result"], operation
        return operation["result"]

    def inspect(self, sandbox):
        return self.ok("GET", f"/v1/sandboxes/{sandbox}")["sandbox"]

    def delete(self, sandbox):
        return self.finish(self.ok("DELETE", f"/v1/sandboxes/{sandbox}"))


class Server:
    """`with Server(sbx, FLAG…) as server`. Leaving it deletes its sandboxes and stops it."""

    def __init__(self, sbx, *flags, env=None):
        self.sbx = sbx
        self.flags = flags
        self.env = env
        self.log_file = sbx.folder / "server.log"
        self.tokens = {}
        self.port = 0

    def start(self, **options):
        """On the port that it had before, if any."""
        words = ["serve", "--listen", f"127.0.0.1:{self.port}", *self.flags]
        with open(self.log_file, "ab") as log:
            self.process = self.sbx.spawn(*words, env=self.env, **{"stderr": log, **options})
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "it says nothing"
        found = re.fullmatch(rb"Listening on (http://.*:(\d+))\n", self.process.stdout.readline())
        assert found, self.log_file.read_text()
        self.url, self.port = found[1].decode(), int(found[2])

    def kill(self):
        with self.process:
            self.process.kill()

    def stop(self):
        with self.process:
            self.process.terminate()
            try:
                assert self.process.wait(PATIENCE) == 0, self.log_file.read_text()[-3000:]
            finally:
                self.process.kill()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            for home in self.sbx.home.glob("server/tenant-*"):
                self.sbx("stop", "--all", env={"SBX_HOME": home, "XDG_CONFIG_HOME": "/nonexistent"})

    def token(self, tenant, admin=False):
        if (tenant, admin) not in self.tokens:
            words = ["token", "create", "--tenant", tenant, *["--admin"] * admin]
            self.tokens[tenant, admin] = self.sbx(*words).stdout.strip()
        return self.tokens[tenant, admin]

    def client(self, tenant="acme", admin=False):
        return Api(self, self.token(tenant, admin))

    @property
    def stranger(self):
        return Api(self)

    def home(self, tenant):
        (folder,) = self.sbx.home.glob(f"server/tenant-{tenant}-????????")
        return folder

    def log(self):
        """The whole lines so far."""
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]
