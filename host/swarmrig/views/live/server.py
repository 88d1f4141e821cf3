"""Serves the page and its data on loopback, to whoever knows the secret address and no one else."""

import json
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl

from swarmrig.errors import SwarmrigError
from swarmrig.views.live.view import RunReplaced, View

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE = {path.name: path for path in (Path(__file__).parent / "page").iterdir()}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.view = View(folder)
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/{self.token}/"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's also looks up this machine's name

    def handle_error(self, *arguments: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a tab was closed
            super().handle_error(*arguments)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        token, slash, name = path.removeprefix("/").partition("/")
        is_right = secrets.compare_digest(token.encode(), self.server.token.encode())
        if not (is_right and slash and self._is_from_our_page()):
            self._send(HTTPStatus.FORBIDDEN, b"Open the whole address that swarmrig printed.")
        elif file := _PAGE.get(name or "index.html"):
            self._send(HTTPStatus.OK, file.read_bytes(), _TYPES[file.suffix])
        else:
            self._answer(name, dict(parse_qsl(query)))

    def log_message(self, *_: object) -> None:
        pass

    def _is_from_our_page(self) -> bool:
        # A site that points its own name at 127.0.0.1 still sends that name.
        # Any port will do, as an SSH tunnel may change it.
        host = self.headers.get("Host", "")
        is_loopback = host.partition(":")[0] in ("127.0.0.1", "localhost")
        is_own = self.headers.get("Origin", f"http://{host}") == f"http://{host}"
        # A link from a notebook is let through: its page learns nothing by opening ours.
        is_link = self.headers.get("Sec-Fetch-Dest") == "document"
        site = self.headers.get("Sec-Fetch-Site", "none")
        return is_loopback and is_own and (is_link or site in ("none", "same-origin"))

    def _answer(self, name: str, query: dict[str, str]) -> None:
        try:
            answer = json.dumps(self.server.view.answer(name, query), separators=(",", ":"))
        except RunReplaced:
            self._send(HTTPStatus.GONE, b"The folder no longer holds this run.")
        except SwarmrigError as error:
            self._send(HTTPStatus.CONFLICT, str(error).encode(errors="replace"))
        except (LookupError, ValueError):
            self._send(HTTPStatus.NOT_FOUND, b"The run has no such thing.")
        else:
            self._send(HTTPStatus.OK, answer.encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | content).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
