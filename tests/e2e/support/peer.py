"""A peer that speaks the HTTPS interface directly."""

import http.client
import json
import ssl
import uuid
from dataclasses import dataclass
from urllib.parse import urlsplit

from support.trees import tar_of
from support.waiting import wait_until

PROJECT = {"README.md": "# Demo\n"}

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TLS.check_hostname = False
TLS.verify_mode = ssl.CERT_NONE


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def ok(self, status=200):
        assert self.status == status, self.body
        return self.json

    def refused(self, status, code):
        """Check the refusal and return its message."""
        error = self.ok(status)["error"]
        assert error["code"] == code, error
        return error["message"]


@dataclass
class Event:
    id: int
    type: str
    data: dict


def multipart(fields):
    """Return the body and its headers. A value is bytes, text, or a dictionary for JSON."""
    boundary, parts = uuid.uuid4().hex, []
    for name, value in fields.items():
        value = json.dumps(value) if isinstance(value, dict) else value
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'
        parts += [head.encode(), value.encode() if isinstance(value, str) else value, b"\r\n"]
    body = b"".join(parts) + f"--{boundary}--\r\n".encode()
    return body, {"Content-Type": f"multipart/form-data; boundary={boundary}"}


def read_events(response):
    """Yield server-sent events as they arrive."""
    fields = {}
    for line in response:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        if name:
            fields[name] = value
        elif not value and fields:
            yield Event(int(fields["id"]), fields["event"], json.loads(fields["data"]))
            fields = {}


class Peer:
    def __init__(self, host, name, invitation):
        self.host, self.name = host, name
        self.invite, self.pin, self.token = (invitation[k] for k in ("invite", "pin", "token"))
        self.authorization = {"Authorization": f"Bearer {self.token}"}

    def connect(self):
        return http.client.HTTPSConnection(urlsplit(self.host.url).netloc, context=TLS, timeout=120)

    def open(self, method, path, body=None, headers=None):
        """Send a request and return the response unread. A None header is left out."""
        headers = {**self.authorization, **(headers or {})}
        if isinstance(body, dict):
            body = json.dumps(body).encode()
            headers.setdefault("Content-Type", "application/json")
        connection = self.connect()
        connection.connect()
        try:
            connection.request(method, path, body, {k: v for k, v in headers.items() if v})
        except (ConnectionError, ssl.SSLError):
            pass  # Refused by its headers: the answer is already there.
        return connection.getresponse()

    def begin_upload(self, path, body, headers=None):
        """Send half of a body, and return the socket."""
        connection = self.connect()
        headers = {**self.authorization, **(headers or {}), "Content-Length": len(body)}
        connection.request("POST", path, body[: len(body) // 2], headers)
        return connection.sock

    def request(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, path):
        return self.request("GET", path)

    def post_run(self, prompt, project=PROJECT, agent="shell", headers=None, **fields):
        """`project` is a tree or an archive's bytes; with workspace=ID none is sent."""
        fields = {"agent": agent, "prompt": prompt, **fields}
        if "workspace" in fields:
            return self.request("POST", "/v1/runs", fields, headers)
        archive = project if isinstance(project, bytes) else tar_of(project)
        body, content_type = multipart({**fields, "project": archive})
        return self.request("POST", "/v1/runs", body, {**content_type, **(headers or {})})

    def run(self, prompt, project=PROJECT, **fields):
        """Run to the end and return the result, whatever its status."""
        return self.post_run(prompt, project, **fields).ok()

    def start(self, prompt, project=PROJECT, **fields):
        """Start a run and return its id."""
        reply = self.post_run(prompt, project, headers={"Prefer": "respond-async"}, **fields)
        return reply.ok(202)["id"]

    def events(self, run_id, after=None):
        headers = {"Last-Event-ID": after and str(after)}
        with self.open("GET", f"/v1/runs/{run_id}/events", headers=headers) as response:
            assert response.status == 200, response.read()
            yield from read_events(response)

    def await_text(self, run_id, text):
        assert any(text in e.data["text"] for e in self.events(run_id) if e.type == "text")

    def await_result(self, run_id):
        def finished():
            result = self.get(f"/v1/runs/{run_id}").ok()
            return result["status"] not in ("queued", "running") and result

        return wait_until(finished, f"run {run_id}", seconds=120)

    def create_workspace(self, project=PROJECT):
        return self.request("POST", "/v1/workspaces", tar_of(project)).ok(201)["id"]
