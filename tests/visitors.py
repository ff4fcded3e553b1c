"""Visits a tunnel as a browser would. Whatever its name, the connection goes to the loopback."""

from http.client import HTTPConnection
from urllib.parse import urlsplit


def visit(url, path="/", method="GET", body=None, headers=None, port=None, over=None):
    """The response, with its `body` read. `port` replaces the URL's; `over` is a connection."""
    parts = urlsplit(url)
    connection = over or HTTPConnection("127.0.0.1", port or parts.port, timeout=60)
    try:
        connection.request(method, path, body, {"Host": parts.netloc, **(headers or {})})
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        if not over:
            connection.close()
