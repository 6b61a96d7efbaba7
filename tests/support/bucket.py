"""As much of an S3 server as gridsolve uses, on loopback, with faults to order."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

SECRET = "hunter2hunter2"


class Bucket(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def answer(self, status, body=b"", code=None):
        body = (
            f"<Error><Code>{code}</Code><Message>{SECRET}</Message></Error>".encode()
            if code
            else body
        )
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def serve(self):
        url, objects = urlsplit(self.path), self.server.objects
        name, body = (
            unquote(url.path).removeprefix("/bucket/"),
            self.rfile.read(int(self.headers["Content-Length"] or 0)),
        )
        fault = self.server.fault(self.command, name)
        if fault == "hang up":
            self.close_connection = True
            return None
        if isinstance(fault, tuple):
            return self.answer(fault[0], code=fault[1])
        if self.command == "PUT":
            if self.headers["If-None-Match"] and name in objects:
                return self.answer(412, code="PreconditionFailed")
            if source := self.headers["x-amz-copy-source"]:
                objects[name] = objects[unquote(source).removeprefix("bucket/")]
                return self.answer(200, b"<CopyObjectResult></CopyObjectResult>")
            objects[name] = body
            return self.answer(200)
        if self.command == "DELETE":
            objects.pop(name, None)
            return self.answer(204)
        if url.query:
            asked = parse_qs(url.query, keep_blank_values=True)
            return self.answer(200, self.listing(asked["prefix"][0], "delimiter" in asked))
        if name not in objects:
            return self.answer(404, code="NoSuchKey")
        first, _, last = (self.headers["Range"] or "bytes=0-").removeprefix("bytes=").partition("-")
        part = objects[name][int(first) : int(last) + 1 if last else None]
        return self.answer(200, part[:-1] + bytes([part[-1] ^ 1]) if fault == "flip" else part)

    def listing(self, prefix, by_folders):
        items = set()
        for name, content in list(self.server.objects.items()):
            first, slash, _ = name.removeprefix(prefix).partition("/")
            if name.startswith(prefix) and slash and by_folders:
                items.add(f"<CommonPrefixes><Prefix>{prefix}{first}/</Prefix></CommonPrefixes>")
            elif name.startswith(prefix):
                items.add(f"<Contents><Key>{name}</Key><Size>{len(content)}</Size></Contents>")
        return f"<ListBucketResult>{''.join(items)}</ListBucketResult>".encode()

    do_GET = do_DELETE = do_PUT = serve

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.objects, server.fault = {}, lambda method, name: None
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
