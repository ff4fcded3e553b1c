"""`sbx serve`: what HTTP and the store add to a sandbox's life, and its memory under many."""

import http.client
import json
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from jobs import Timer
from measure import ROUNDS, SBX, Figure, Sbx, medians, milliseconds

MANY = 200


class Caller:
    """Opens a new connection for each request, as the least careful client does."""

    def __init__(self, pid: int, port: int, token: str) -> None:
        self.pid = pid
        self.port = port
        self.headers = {"Authorization": f"Bearer {token}"}

    def ask(self, method: str, path: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, json.dumps(body or {}).encode(), self.headers)
        answer = json.load(connection.getresponse())
        connection.close()
        return answer

    def perform(self, method: str, path: str, body: object = None) -> str:
        answer = self.ask(method, f"{path}?wait=60", body)
        if answer.get("operation", {}).get("state") != "succeeded":
            raise RuntimeError(f"{method} {path} failed: {answer}")
        return f"/v1/sandboxes/{answer['operation']['sandbox']}"

    def create_and_exec(self) -> str:
        sandbox = self.perform("POST", "/v1/sandboxes")
        return self.perform("POST", f"{sandbox}/exec", {"argv": ["true"]})

    def live(self) -> list[Any]:
        return list(self.ask("GET", "/v1/sandboxes")["sandboxes"])


@contextmanager
def serving(sbx: Sbx) -> Iterator[Caller]:
    def run(*words: str, **options: Any) -> subprocess.Popen[bytes]:
        return subprocess.Popen([SBX, *words], env=sbx.env, stdout=subprocess.PIPE, **options)

    token = run("token", "create", "--tenant", "bench").communicate()[0].decode().strip()
    with open(sbx.folder / "server.log", "wb") as log:
        process = run("serve", "--listen", "127.0.0.1:0", stderr=log)
    with process:
        assert process.stdout
        caller = Caller(process.pid, int(process.stdout.readline().split(b":")[-1]), token)
        try:
            yield caller
        finally:
            for sandbox in caller.live():
                caller.perform("DELETE", f"/v1/sandboxes/{sandbox['id']}")
            process.terminate()


def round_trip(sbx: Sbx) -> Iterator[Figure]:
    timer = Timer(sbx)
    with serving(sbx) as caller:

        def over_http() -> float:
            time.sleep(0.02)  # as the timer does
            return milliseconds(lambda: caller.perform("DELETE", caller.create_and_exec()))

        remote, local = medians(
            over_http, lambda: timer.time(SBX, "job", "--", "true"), rounds=ROUNDS * 5
        )
    yield Figure("create, exec, delete over HTTP", remote, "ms", 3, local, "sbx job")


def remote_job(sbx: Sbx) -> Iterator[Figure]:
    timer = Timer(sbx)
    with serving(sbx) as caller:
        timer.env["SANDBOX_TOKEN"] = caller.headers["Authorization"].split()[1]
        server = ["--server", f"http://127.0.0.1:{caller.port}"]
        remote, local = medians(
            lambda: timer.time(SBX, "job", *server, "--", "true"),
            lambda: timer.time(SBX, "job", "--", "true"),
            rounds=ROUNDS * 5,
        )
    yield Figure("sbx job through a server", remote, "ms", 3, local, "sbx job")


def many_sandboxes(sbx: Sbx) -> Iterator[Figure]:
    with serving(sbx) as caller:
        for _ in range(MANY):
            caller.create_and_exec()
        if [sandbox["state"] for sandbox in caller.live()] != ["running"] * MANY:
            raise RuntimeError("some sandboxes are not running")
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{caller.pid}/status").read_text())[0]
    yield Figure(f"the server, with {MANY} sandboxes", int(peak) * 1024 / 1e6, "MB", 50)
