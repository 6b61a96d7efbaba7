"""A static web server on loopback, as fixtures that serve the folder `catalog`."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gridsolve.datasets import sources


@pytest.fixture
def catalog(tmp_path):
    return tmp_path / "catalog"


class Handler(BaseHTTPRequestHandler):
    """A static host.

    `server.fault(handler, body)` may answer in its place, and says so by returning True.
    """

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Range"]))
        path = self.server.folder / self.path.removeprefix("/moved").lstrip("/")
        if not path.is_file():
            self.reply(404)
        elif not self.server.fault(self, path.read_bytes()):
            self.send_file(path.read_bytes())

    def send_file(self, body, most=None):
        """The connection breaks after `most` bytes."""
        start = (
            int(self.headers["Range"][6:-1]) if self.headers["Range"] and self.server.ranges else 0
        )
        if start and start >= len(body):
            return self.reply(416)
        headers = {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"} if start else {}
        return self.reply(
            206 if start else 200,
            body[start:][:most],
            {"Content-Length": len(body) - start} | headers,
        )

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        return True

    def flood(self, status, headers=None):
        """A body with no length that goes on until the client hangs up, or for 128 MiB."""
        self.reply(status, headers=headers)
        try:
            for _ in range(2048):
                self.wfile.write(b" " * 65536)
            self.server.drained = True
        except ConnectionError:
            pass
        return True

    def log_message(self, *arguments):
        pass


@pytest.fixture
def host(catalog, monkeypatch):
    """Serves `catalog` on loopback, at `host.url`."""
    monkeypatch.setattr(sources, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield from serving(catalog)


@pytest.fixture
def other_host(catalog):
    yield from serving(catalog)


def serving(catalog):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.requests, server.ranges, server.drained = catalog, [], True, False
        server.url, server.fault = (
            f"http://127.0.0.1:{server.server_port}",
            lambda handler, body: False,
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
