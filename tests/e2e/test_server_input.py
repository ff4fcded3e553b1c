"""Bad input to `sbx serve`: each is refused within its limit, and others are served meanwhile."""

import json
import resource
import socket
import subprocess
from contextlib import ExitStack

import pytest

from harness import PATIENCE
from serving import Server

CREATE = "POST /v1/sandboxes HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer TOKEN\r\n"


def say(server, text):
    connection = socket.create_connection(("127.0.0.1", server.port), PATIENCE)
    connection.sendall(text.replace("TOKEN", server.token("acme")).encode())
    return connection


def only_answer(connection):
    """The status and message of a refusal, after which the server must hang up."""
    with connection, connection.makefile("rb") as file:
        head, _, body = file.read().partition(b"\r\n\r\n")
    error = json.loads(body)
    assert set(error) == {"code", "message", "hint", "request_id"}
    return int(head.split()[1]), error["message"]


@pytest.mark.parametrize(
    "body, words",
    [
        (b"{", "not JSON"),
        (b"[]", "a JSON object"),
        (b'{"spec": {}, "spec": {}}', "duplicate"),
        (b'{"spec": {"name": "\xff"}}', "the body"),
        (b'{"spec": {"name": "a\\u0000b"}}', "not JSON"),
        (b'{"spec":' + b"[" * 40 + b"]" * 40 + b"}", "more than 32 deep"),
        (b"[" * 500_000, "more than 32 deep"),
        (b'{"backend": "linux"}', "one key, spec"),
        (b'{"spec": []}', "one key, spec"),
        (b'{"spec": {"memory_mb": 64}}', "did you mean memory_mib?"),
        (b'{"spec": {"ttl_seconds": -1}}', "ttl_seconds"),
        (b'{"spec": {"env": {"A=B": "c"}}}', "env"),
        (b'{"spec": {"sensitivity": "secret"}}', "confidential"),
        (b'{"spec": {"name": "../x"}}', "cannot name a sandbox"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_explained(server, body, words):
    api = server.client()
    assert words in api.refusal(400, "invalid_request", "POST", "/v1/sandboxes", body)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it_is_read(server, encoding):
    body = '{\r\n"spec": {"labels": {"día": "1"}}}\r\n'.encode(encoding)
    api = server.client()
    operation = api.finish(api.ok("POST", "/v1/sandboxes", body))
    assert operation["result"]["policy"]["labels"] == {"día": "1"}
    api.delete(operation["sandbox"])


def test_bad_paths_methods_and_queries(server):
    api = server.client()
    for path in "/v2", "/v1/sandboxes/%00", "/v1/sandboxes/%ff", "/v1/sandboxes/'%20OR%201--":
        api.refusal(404, "not_found", "GET", path)
    assert api.request("PUT", "/v1/sandboxes").headers["Allow"] == "POST, GET"
    assert "wait" in api.refusal(400, "invalid_request", "GET", "/v1/operations/x?wait=soon")
    api.refusal(400, "invalid_request", "POST", "/v1/sandboxes", {}, {"Idempotency-Key": "k" * 256})


@pytest.mark.parametrize(
    "rest, status",
    [
        ("Content-Length: 1048577\r\n\r\n", 413),
        ("Transfer-Encoding: chunked\r\n\r\n100001\r\n{", 413),
        (f"Padding: {'x' * 40_000}\r\n\r\n", 431),
        ("Content-Length: 2\r\nContent-Length: 0\r\n\r\n{}", 400),
        ("Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        ("Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400),
        ("Transfer-Encoding: chunked\r\n\r\n2\n{}\r\n0\r\n\r\n", 400),
        ("Authorization: Bearer other\r\n\r\n", 400),
        ("A: b\rContent-Length: 2\r\n\r\n{}", 400),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_is_too_large_or_ambiguous_is_refused_at_once(server, rest, status):
    assert only_answer(say(server, CREATE + rest))[0] == status


def test_a_wrong_token_is_refused_before_its_body_is_read(server):
    request = CREATE.replace("TOKEN", "sbx_0") + "Content-Length: 1000\r\n\r\n"
    assert only_answer(say(server, request))[0] == 401


def test_slow_and_half_closed_clients_hold_up_nobody(server):
    api = server.client("patient")
    with ExitStack() as stack:
        silent = [stack.enter_context(say(server, "")) for _ in range(100)]
        slow_head = say(server, CREATE)
        slow_body = say(server, CREATE + "Content-Length: 20\r\n\r\n{")
        for rest in "", "Content-Length: 20\r\n\r\n{}":
            half_closed = say(server, CREATE + rest)
            half_closed.shutdown(socket.SHUT_WR)
            assert only_answer(half_closed)[0] == 400
        assert api.delete(api.create())["state"] == "succeeded"

        assert only_answer(slow_head) == (408, "the request's head took longer than 5 s")
        assert {connection.recv(1) for connection in silent} == {b""}
        assert only_answer(slow_body) == (408, "the request's body came too slowly")
    assert server.client().ok("GET", "/v1/sandboxes")["sandboxes"] == []


def test_more_idle_clients_than_it_takes_keep_nobody_out(sbx):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    server = Server(sbx)
    server.start(prefix=["prlimit", "--nofile=1024:"])
    with ExitStack() as stack:
        stack.push(server)
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        for _ in range(1100):
            stack.enter_context(say(server, ""))
        api = server.client()
        assert api.exec(api.create(), "true")["exit_code"] == 0


def test_a_log_that_nobody_reads_holds_up_nobody(sbx):
    server = Server(sbx)
    server.start(stderr=subprocess.PIPE)
    try:
        for _ in range(300):  # more than a pipe holds
            server.stranger.refusal(404, "not_found", "GET", "/" + "x" * 200)
    finally:
        server.stop()
