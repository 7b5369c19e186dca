"""A loopback HTTP server for fakes to stand behind, and the vendors' specs that they are held to."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

SPECS = Path(__file__).resolve().parents[3] / "shared" / "specs"


@cache
def spec(name):
    """A file of shared/specs. Skips the test where that folder is absent."""
    if not SPECS.is_dir():
        pytest.skip("the vendors' specs are not beside this checkout, in ../shared/specs")
    return json.loads((SPECS / name).read_text(encoding="utf-8"))


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: object = b""  # bytes and text are sent as they are, anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


@contextmanager
def serve(respond):
    """Serves `respond(Request) -> Reply` on a free port, with keep-alive, and gives the URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            url = urlsplit(self.path)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = respond(Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, sent))
            body, headers = reply.body, reply.headers
            if not isinstance(body, bytes | str):
                body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
            body = body.encode() if isinstance(body, str) else body
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(reply.status)
                for name, value in {"Content-Length": str(len(body)), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

        do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128
        block_on_close = False

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
