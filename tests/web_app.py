"""A web server for a sandbox, on port 8000, that can also answer as badly as a guest might."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OK = b"HTTP/1.1 200 OK\r\n"
RAW = {
    "/until-close": b"HTTP/1.0 200 Fine\r\n\r\nto the end",
    "/interim": b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK + b"Content-Length: 2\r\n\r\nok",
    "/two-answers": (OK + b"Content-Length: 2\r\n\r\nok") * 2,
    "/cut": OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n",
    "/not-http": b"SSH-2.0\r\n",
    "/nothing": b"",
    "/two-lengths": OK + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    "/unasked-switch": b"HTTP/1.1 101 \r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
}


class Handler(BaseHTTPRequestHandler):
    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            chunks.append(chunk)
        return b"".join(chunks)

    def do_GET(self):
        if self.path in RAW:
            self.wfile.write(RAW[self.path])
        elif self.path == "/socket":
            self.wfile.write(RAW["/unasked-switch"] + b"hello\n")
            for line in self.rfile:
                self.wfile.write(line.upper())
        elif self.path == "/events":
            self.wfile.write(OK + b"Transfer-Encoding: chunked\r\n\r\n6\r\nfirst\n\r\n")
            self.rfile.read()
        else:
            seen = {"path": self.path, "headers": dict(self.headers)}
            seen["sha256"] = hashlib.sha256(self.read_body()).hexdigest()
            body = (
                bytes(range(256)) * 20_000 if self.path == "/large" else json.dumps(seen).encode()
            )
            cookies = b"Set-Cookie: a=1\r\nSet-Cookie: b=2\r\n"
            self.wfile.write(OK + cookies + b"Content-Length: %d\r\n\r\n" % len(body))
            self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_GET


ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
