"""An editor's side of `guestroom acp`. Every message is held to the protocol's own schema."""

import contextlib
import functools
import itertools
import json
import subprocess
import threading

import jsonschema
import pytest

from support.host import ROOT

SCHEMA = ROOT / "tests/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json"
HAS_SCHEMA = pytest.mark.skipif(not SCHEMA.exists(), reason="run scripts/install-test-tools")


@functools.cache
def _definitions():
    return json.loads(SCHEMA.read_text())["$defs"]


def _validate(value, name):
    schema = {"$defs": _definitions(), "$ref": f"#/$defs/{name}"}
    jsonschema.Draft202012Validator(schema).validate(value)


def _name_for(method, is_reply):
    (name,) = (
        name
        for name, definition in _definitions().items()
        if definition.get("x-method") == method and name.endswith("Response") == is_reply
    )
    return name


def check_message(message, methods):
    """`methods` has those of the other side's requests by id, and loses the one that is answered.

    The schema's own union of messages would take anything, as an extension."""
    assert message["jsonrpc"] == "2.0" and len(message.keys() & {"method", "result", "error"}) == 1
    if "method" in message:
        _validate(message["params"], _name_for(message["method"], False))
    elif "result" in message:
        _validate(message["result"], _name_for(methods.pop(message["id"]), True))
    else:
        _validate(message["error"], "Error")
        methods.pop(message["id"], None)


def updates_in(messages, *kinds):
    found = [m["params"]["update"] for m in messages if m.get("method") == "session/update"]
    return [update for update in found if update["sessionUpdate"] in kinds]


def text_in(messages, kind="agent_message_chunk"):
    return "".join(update["content"]["text"] for update in updates_in(messages, kind))


def calls_in(messages):
    """Each tool call as the editor has it in the end."""
    calls = {}
    for update in updates_in(messages, "tool_call", "tool_call_update"):
        assert (update["toolCallId"] in calls) == (update["sessionUpdate"] == "tool_call_update")
        calls.setdefault(update["toolCallId"], {}).update(update)
    return list(calls.values())


def text_block(text):
    return {"type": "text", "text": text}


class Editor:
    """`seen` has what came since the last request, and `session` is the one opened last."""

    def __init__(self, client, *arguments, **abilities):
        self.client, self.ids, self.methods, self.seen = client, itertools.count(1), {}, []
        self.process = client.start("acp", *arguments, cwd=client.home)
        self.watchdog = threading.Timer(120, self.process.kill)
        self.watchdog.start()
        self.call("initialize", protocolVersion=1, clientCapabilities=abilities)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        with contextlib.ExitStack() as stack:
            stack.callback(self.watchdog.cancel)
            stack.enter_context(self.process)
            stack.callback(self.process.kill)
            if not kind and self.process.returncode is None:
                self.leave()

    def leave(self):
        self.process.stdin.close()
        while self.process.stdout.peek(1):
            self.read()
        assert (self.process.wait(), self.process.stderr.read()) == (0, b"")
        assert self.methods == {}

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def read(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read().decode()
        self.seen.append(json.loads(line))
        check_message(self.seen[-1], self.methods)
        return self.seen[-1]

    def until(self, condition):
        return next(message for message in iter(self.read, None) if condition(message))

    def await_text(self, text):
        self.until(lambda _: text in self.text)

    def await_request(self):
        message = self.until(lambda message: "id" in message)
        assert "method" in message, message
        return message

    def choose(self, request, option):
        self.send(id=request["id"], result={"outcome": {"outcome": "selected", "optionId": option}})

    def begin(self, method, **params):
        id, self.seen = next(self.ids), []
        self.methods[id] = method
        self.send(id=id, method=method, params=params)
        return id

    def finish(self, *choices):
        """Answer requests for permission with the choices, and return the next reply."""
        for choice in choices:
            self.choose(self.await_request(), choice)
        reply = self.until(lambda message: "id" in message)
        assert "method" not in reply, reply
        return reply

    def call(self, method, **params):
        self.begin(method, **params)
        reply = self.finish()
        assert "result" in reply, reply
        return reply["result"]

    def refusal(self, method, **params):
        self.begin(method, **params)
        return self.finish()["error"]

    def open(self, cwd=None, servers=()):
        params = {"cwd": str(cwd or self.client.project), "mcpServers": list(servers)}
        self.session = self.call("session/new", **params)["sessionId"]
        return self.session

    def load(self, session, method="session/load"):
        self.session = session
        self.call(method, sessionId=session, cwd=str(self.client.project), mcpServers=[])

    def start(self, text, *blocks):
        prompt = [text_block(text), *blocks]
        return self.begin("session/prompt", sessionId=self.session, prompt=prompt)

    def turn(self, text, *choices, blocks=()):
        """Return all that the editor shows as the agent's text."""
        self.start(text, *blocks)
        assert self.finish(*choices).get("result") == {"stopReason": "end_turn"}, self.seen[-1]
        return self.text

    def cancel(self):
        self.send(method="session/cancel", params={"sessionId": self.session})

    @property
    def text(self):
        return text_in(self.seen)


class Recording:
    """`command` starts `guestroom acp` for a real client, and keeps what the two say."""

    def __init__(self, client, *command):
        self.sent, self.received = client.folder / "sent", client.folder / "received"
        script = f'tee -a {self.sent} | "$@" | tee -a {self.received}'
        self.command = ["sh", "-c", script, "sh", *map(str, command)]

    def take(self):
        """Check the messages of one process, and return guestroom's."""
        sides = [
            [json.loads(line) for line in path.read_bytes().splitlines()]
            for path in (self.sent, self.received)
        ]
        for ours, theirs in itertools.permutations(sides):
            methods = {m["id"]: m["method"] for m in theirs if "id" in m and "method" in m}
            for message in ours:
                check_message(message, methods)
        self.sent.unlink()
        self.received.unlink()
        return sides[1]


def run_client(client, *command):
    options = {"env": client.env, "cwd": client.project, "timeout": 120, "text": True}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
