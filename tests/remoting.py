"""Clients of a server, and both ends of its channel written apart from sbx's own."""

import base64
import hashlib
import json
import socket
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import PATIENCE, Sbx
from windows_host import OURS

HELLO, REQUEST, REPLY = 1, 2, 3
FRAME = struct.Struct("<IIIBBH")
WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


def client_at(folder, env, prefix=()):
    """sbx with a home of its own, and those variables."""
    folder.mkdir(exist_ok=True)
    client = Sbx(folder)
    client.env.update(env)
    client.as_user = list(prefix)
    return client


def into_network_of(host):
    """The command that runs a Linux program where it can reach a Windows host's loopback."""
    return [word for word in host.enter if word not in ("--mount", "--ipc", "--pid")]


@contextmanager
def served_by_sbx_exe(sbx_exe):
    """Gives the variables with which a client reaches `sbx.exe serve`."""
    token = sbx_exe("token", "create", "--tenant", "acme").stdout.strip()
    with sbx_exe.spawn("serve", "--listen", "127.0.0.1:0", stderr=subprocess.DEVNULL) as process:
        try:
            url = process.stdout.readline().decode().split()[-1]
            yield {"SANDBOX_URL": url, "SANDBOX_TOKEN": token}
        finally:
            sbx_exe.host.kill("sbx.exe serve", *OURS)


class Frames:
    """The channel's frames, in WebSocket messages."""

    def __init__(self, reader, send, is_client):
        self.reader, self.write, self.is_client = reader, send, is_client
        self.sent = 0
        self.pending = b""
        self.send(HELLO, 0, struct.pack("<I", 1))

    def send(self, kind, call, payload):
        data = FRAME.pack(len(payload), self.sent, call, kind, 0, 0) + payload
        self.sent += 1
        header = struct.pack(">BBQ", 0x82, 0x80 * self.is_client | 127, len(data))
        self.write(header + bytes(4 * self.is_client) + data)

    def _read_message(self):
        first, second = struct.unpack("BB", self.reader.read(2))
        size = second & 0x7F
        if size >= 126:
            size = int.from_bytes(self.reader.read(2 if size == 126 else 8), "big")
        mask = self.reader.read(4) if second & 0x80 else bytes(4)
        data = bytes(byte ^ mask[i % 4] for i, byte in enumerate(self.reader.read(size)))
        self.pending += data if first & 0xF == 2 else b""

    def _take(self, size):
        while len(self.pending) < size:
            self._read_message()
        taken, self.pending = self.pending[:size], self.pending[size:]
        return taken

    def next(self, wanted):
        """The call and the JSON of the next frame of that kind."""
        while True:
            size, _, call, kind, _, _ = FRAME.unpack(self._take(FRAME.size))
            payload = self._take(size)
            if kind == wanted:
                return call, json.loads(payload)


@contextmanager
def channel(api, path):
    """Gives a function that makes one call, and returns its reply."""
    with socket.create_connection(("127.0.0.1", api.server.port), PATIENCE) as connection:
        connection.sendall(
            f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {api.token}\r\n"
            "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
        )
        with connection.makefile("rb") as reader:
            assert b" 101 " in reader.readline()
            while reader.readline().strip():
                pass
            frames = Frames(reader, connection.sendall, is_client=True)

            def ask(method, /, **params):
                request = json.dumps({"method": method, "params": params})
                frames.send(REQUEST, frames.sent, request.encode())
                return frames.next(REPLY)[1]

            yield ask


class Impostor(BaseHTTPRequestHandler):
    """Answers each request with `server.answer`, and each call with `server.result`."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.close_connection = True
        if "Upgrade" in self.headers and self.server.result:
            return self.answer_calls()
        status, body = self.server.answer
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def answer_calls(self):
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_SALT).encode())
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest.digest()).decode())
        self.end_headers()
        frames = Frames(self.rfile, self.wfile.write, is_client=False)
        with suppress(struct.error, OSError):  # the client has gone
            while True:
                call, request = frames.next(REQUEST)
                self.server.requests.append(request)
                frames.send(REPLY, call, json.dumps({"result": self.server.result}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def impostor():
    with ThreadingHTTPServer(("127.0.0.1", 0), Impostor) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.answer, server.result = [], (404, {}), None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
