"""A little internet in a network namespace that leads nowhere.

As a script, `internet.py FOLDER COMMAND…` serves FOLDER on two ports and plays an upstream proxy on
a third, for as long as the command runs. What each is asked goes to FOLDER/asked.jsonl. If FOLDER
has a certificate, a fourth port speaks TLS.
"""

import json
import ssl
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from hosts import in_namespaces

PUBLIC, PRIVATE = "192.0.2.1", "10.9.8.7"
PORT, SECOND_PORT, UPSTREAM_PORT, TLS_PORT = 8080, 8081, 3128, 8443
NAMES = f"""127.0.0.1 localhost loop.test
{PUBLIC} one.test two.test a.one.test both.test
{PRIVATE} inner.test both.test
"""


class Internet:
    def __init__(self, folder, more=""):
        """`more` is shell code that sets up more of it."""
        self.folder = folder
        folder.mkdir()
        (folder / "hosts").write_text(NAMES)
        (folder / "hello").write_text("greetings\n")
        (folder / "asked.jsonl").touch()
        script = f"""ip link set lo up
            ip address add {PUBLIC}/32 dev lo
            ip address add {PRIVATE}/32 dev lo
            mount --bind {folder}/hosts /etc/hosts
            {more}
            if [ -d /dev/net ]; then mount -t tmpfs none /dev/net; fi"""
        self.prefix = [*in_namespaces(script, "--net"), sys.executable, "-B", __file__, folder]

    def certify(self, *names):
        """Gives the TLS port a certificate for these names, and returns that of its authority."""
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        script = f"""{new} -subj /CN=authority -keyout ca.key -out ca.pem
            {new} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
                -addext basicConstraints=CA:FALSE \
                -addext subjectAltName=DNS:{',DNS:'.join(names)}"""
        subprocess.run(["sh", "-ec", script], cwd=self.folder, check=True, capture_output=True)
        return (self.folder / "ca.pem").read_text()

    def asked(self):
        return [json.loads(line) for line in (self.folder / "asked.jsonl").read_text().splitlines()]


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def parse_request(self):
        if not super().parse_request():
            return False
        address, port = self.connection.getsockname()
        entry = {"address": address, "port": port, "line": self.requestline}
        with Path(self.directory, "asked.jsonl").open("a") as log:
            print(json.dumps({**entry, "headers": dict(self.headers)}), file=log)
        if port == UPSTREAM_PORT:
            self.path = urlsplit(self.path).path
        return True

    def do_GET(self):
        if self.path == "/silence":
            threading.Event().wait()
        super().do_GET()

    def do_POST(self):
        """Echoes."""
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        """The tunnel leads to this same server."""
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        pass


if __name__ == "__main__":
    certificate = Path(sys.argv[1], "server.pem")
    for port in PORT, SECOND_PORT, UPSTREAM_PORT, *[TLS_PORT] * certificate.exists():
        server = Server(("", port), partial(Handler, directory=sys.argv[1]))
        if port == TLS_PORT:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[2:]))
