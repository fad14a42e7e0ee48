"""A stand-in for a host, on loopback, that returns whatever edits and events a test gives it."""

import hashlib
import http.server
import json
import ssl
import struct
import threading

from support.trees import Executable, Link

KERNEL = {"level": "kernel", "mechanism": "bubblewrap"}


def edits_file(changes):
    """`changes` maps a path to (before, after): each None, bytes, an Executable or a Link."""
    stored, table, head_size = b"", b"", 28
    for path in sorted(changes, key=str.encode):
        table += struct.pack("<H", len(path.encode())) + path.encode()
        for side in changes[path]:
            kind = {type(None): 0, bytes: 1, Executable: 2, Link: 3}[type(side)]
            data = side.target.encode() if kind == 3 else getattr(side, "data", side) or b""
            table += struct.pack("<BQQ", kind, len(data), head_size + len(stored))
            table += hashlib.sha256(data).digest()
            stored += data
    head = b"GR-EDITS" + struct.pack("<IIIQ", 1, len(changes), 0, head_size + len(stored))
    return head + stored + table


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _read_body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if size == 0:
                break
        return body

    def _answer(self):
        fake = self.server.fake
        path = self.path.partition("?")[0]
        fake.requests.append((self.command, path, self.headers, self._read_body()))
        body = fake.answer(path)
        if body is None:
            self.close_connection = True
            return
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = _answer

    def log_message(self, *_):
        pass


class FakeHost:
    def __init__(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.server.fake = self
        self.url = f"https://127.0.0.1:{self.server.server_port}"
        self.edits, self.events, self.result, self.requests = edits_file({}), [], {}, []
        # The first request for each of these paths gets no answer.
        self.drops = set()

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, path):
        if path in self.drops:
            return self.drops.remove(path)
        if path == "/v1/host":
            return {"sharing": True, "agents": [{"name": "shell"}], "isolation": KERNEL}
        if path.startswith("/v1/workspaces"):
            return {"id": "w1", "version": 1}
        if path.endswith("/edits"):
            return self.edits
        result = {"id": "r1", "status": "succeeded", "changes": [{}], **self.result}
        if path == "/v1/runs/r1":
            return result
        events = [("started", {"id": result["id"]}), *self.events, ("result", result)]
        return "".join(
            f"id: {number}\nevent: {kind}\ndata: {json.dumps(data)}\n\n"
            for number, (kind, data) in enumerate(events, 1)
        ).encode()
