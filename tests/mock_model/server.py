"""Serves a script over HTTP on loopback, and keeps a record of what it was asked."""

from __future__ import annotations

import contextlib
import json
import re
import select
import socketserver
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs, urlsplit

from . import dialects
from .cache import Cache
from .conversation import Json, all_tools, stated_directory
from .script import calls_tool, check_script, choose_step, tool_call


@dataclass
class Request:
    method: str
    path: str  # with its query
    headers: dict[str, str]  # by lower-case name
    raw: bytes
    connection: int  # the caller's port
    stalled: bool = False
    hung_up: bool = False  # while it was stalled, or in the middle of a stream

    @property
    def body(self) -> Any:
        """JSON if it is that, and text otherwise."""
        try:
            return json.loads(self.raw)
        except ValueError:
            return self.raw.decode(errors="replace")

    @property
    def keys(self) -> list[str | None]:
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        named = [self.headers.get(name) for name in ("x-api-key", "x-goog-api-key")]
        return [bearer, *named, *parse_qs(urlsplit(self.path).query).get("key", [])]


class MockModel(socketserver.ThreadingTCPServer):
    """As a context manager it serves from a thread. `script` and `key` may be changed meanwhile.

    With a `key`, any other gets 401. `root` is the project's folder as the CLI sees it, for a CLI
    that does not say so. With `caching`, a conversation that goes on reads from a prompt cache.
    """

    allow_reuse_address = daemon_threads = True
    request_queue_size = 512

    def __init__(
        self,
        script: Iterable[Json] = (),
        key: str | None = None,
        models: Iterable[str] = ("mock-model",),
        root: str | None = None,
        port: int = 0,
        tls: ssl.SSLContext | None = None,
        record: Callable[[Request], None] | None = None,
        caching: bool = False,
    ):
        self.script = check_script(list(script))
        self.key, self.models, self.root = key, list(models), root
        self.requests: list[Request] = []
        self.record = record or self.requests.append
        self.cache = Cache() if caching else None
        self.released = threading.Event()
        super().__init__(("127.0.0.1", port), Handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    @property
    def calls(self) -> list[Request]:
        return [request for request in self.requests if request.method == "POST"]

    @property
    def connections(self) -> int:
        return len({request.connection for request in self.requests})

    def release(self) -> None:
        """Let every stalled answer go on, now and later."""
        self.released.set()

    def __enter__(self) -> MockModel:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # It would add 40 ms to each answer.
    server: MockModel

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def log_message(self, *_: Any) -> None:
        """Stay quiet: the record tells more."""

    def serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.asked = Request(
            self.command, self.path, headers, self.read_body(), self.client_address[1]
        )
        self.step: Json = {}
        self.server.record(self.asked)
        path = urlsplit(self.path).path
        dialect = next((d for end, d in dialects.DIALECTS.items() if path.endswith(end)), None)
        if self.server.key and self.server.key not in self.asked.keys:
            self.fail(401, "Invalid API key")
        elif path.endswith("/models"):
            self.send_json(200, dialects.model_list(self.server.models, "/v1beta/" in path))
        elif path.endswith(("/count_tokens", ":countTokens")):
            self.send_json(200, dict.fromkeys(("input_tokens", "totalTokens"), dialects.TOKENS_IN))
        elif not dialect or self.command != "POST":
            self.fail(404, f"No route for {self.command} {path}")
        elif not isinstance(body := self.asked.body, dict):
            self.fail(400, "The body is not a JSON object")
        else:
            self.answer(dialect, body, bool(body.get("stream")) or ":stream" in path)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline().split(b";")[0].strip() or b"0", 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def answer(
        self, dialect: Callable[[dialects.Turn], dialects.Answer], body: Json, stream: bool
    ) -> None:
        try:
            tools = all_tools(body)
            step = self.step = choose_step(self.server.script, body, tools)
        except (AttributeError, TypeError) as error:
            self.fail(400, f"Malformed messages or tools: {error}")
            return
        time.sleep(step.get("delay", 0))
        usage_asked = bool((body.get("stream_options") or {}).get("include_usage"))
        in_path = re.search(r"/models/([^:]+):", self.path)
        asked = body.get("model") or (in_path[1] if in_path else self.server.models[0])
        turn = dialects.Turn(step.get("model", asked), step.get("say", ""), usage_asked)
        turn.thought = step.get("think", "")
        turn.usage = dialects.Usage(**step.get("usage", {}))
        if self.server.cache is not None and "usage" not in step:
            turn.usage = self.server.cache.use(asked, body, dialect is dialects.anthropic)
        if calls_tool(step):
            root = self.server.root or stated_directory(body)
            turn.tool, turn.input = tool_call(step, tools, root)
        whole, events = dialect(turn)
        if step.get("first_fail"):
            self.fail(step["first_fail"].pop(0), "Scripted failure")
        elif "status" in step:
            self.fail(step["status"], "Scripted failure")
        elif stream or "raw" in step:
            self.send_stream(step.get("raw") or map(dialects.server_sent_event, events))
        else:
            if "stall_after" in step:
                self.stall()
            self.send_json(200, whole)

    def stall(self) -> None:
        self.asked.stalled = True
        while not self.server.released.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                self.asked.hung_up = True
                raise ConnectionAbortedError

    def send_head(self, status: int, headers: Json) -> None:
        self.send_response(status)
        for name, value in (headers | self.step.get("headers", {})).items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_chunk(self, data: bytes) -> None:
        try:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        except OSError:
            # A caller that leaves on the first event may be gone before the stall is reached.
            self.asked.hung_up = True
            raise

    def send_stream(self, events: Iterable[str]) -> None:
        self.send_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for index, event in enumerate(events):
            data = event.encode()
            if index == self.step.get("break_after"):
                raise ConnectionAbortedError
            if index == self.step.get("stall_after"):
                self.send_chunk(data[: len(data) // 2])
                data = data[len(data) // 2 :]
                self.stall()
            self.send_chunk(data)
            time.sleep(self.step.get("pause", 0))
        self.send_chunk(b"")

    def send_json(self, status: int, value: Any) -> None:
        data = json.dumps(value).encode()
        self.send_head(status, {"Content-Type": "application/json", "Content-Length": len(data)})
        if self.command != "HEAD":
            self.wfile.write(data)

    def fail(self, status: int, message: str) -> None:
        self.send_json(status, self.step.get("body") or dialects.error_body(status, message))
