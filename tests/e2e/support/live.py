"""A stand-in for Claude Code that speaks its live protocol, and a peer's side of a conversation."""

import contextlib
import json
import textwrap
from pathlib import Path

from support.processes import children_of, spawner_of, status
from support.stubs import KEY, built_in, write_program

# Each prompt is the rest of its program, and `answer` is what it then says.
STUB = """\
#!/usr/bin/env python3
import json, os, subprocess, sys, time, uuid
from pathlib import Path

if sys.argv[1:] == ["--version"]:
    sys.exit(print("VERSION (stub)"))
home, arguments, process, answer = Path.home(), sys.argv[1:], uuid.uuid4().hex, None

def emit(**event):
    print(json.dumps(event | {"session_id": "session-1"}), flush=True)

def say(text):
    emit(type="assistant", message={"content": [{"type": "text", "text": text}]})

def listen():
    line = json.loads(sys.stdin.readline() or sys.exit())
    if line["type"] != "user":
        return line
    emit(type="command_lifecycle", command_uuid=line["uuid"], state="started")
    return line["message"]["content"][-1]["text"]

def ask(tool, **fields):
    request = {"subtype": "can_use_tool", "tool_name": tool, "input": fields}
    emit(type="control_request", request_id="r", request=request)
    return listen()["response"]["response"]

(home / ".claude/projects").mkdir(parents=True, exist_ok=True)
while True:
    answer, prompt = "Done.", listen()
    emit(type="system", subtype="session_state_changed", state="running")
    exec(prompt)
    emit(type="result", subtype="success", is_error=False, result=json.dumps(answer))
    emit(type="system", subtype="session_state_changed", state="idle")
"""


def share_live_stub(host):
    text = STUB.replace("VERSION", built_in("claude")["live"]["since"])
    path = write_program(host.folder / "stubs" / "claude", text)
    host.cli("share", "claude", "--path", path, "--key-file", host.key_file(KEY))


def jailed(host):
    """The processes below the server that are no part of it: the jails, and all in them."""
    found = [pid for pid in children_of(host.process.pid) if pid != spawner_of(host)]
    for pid in found:
        found += children_of(pid)
    return found


def running(host):
    """The names of the jailed processes that are not stopped, but for the jails' own two."""
    names = []
    for pid in jailed(host):
        with contextlib.suppress(OSError):
            if status(pid)["State"][0] not in "TZ":
                names.append(Path(f"/proc/{pid}/comm").read_text().strip())
    return [name for name in names if name != "bwrap" and "helper" not in name]


class Chat:
    """Live turns in one workspace."""

    def __init__(self, peer, project=None, agent="claude", **fields):
        self.peer, self.workspace = peer, peer.create_workspace(project or {"README.md": "Hi\n"})
        self.fields = {"agent": agent, "workspace": self.workspace, "live": True, **fields}
        self.reused = None

    def attach(self):
        stream = self.peer.open("GET", f"/v1/workspaces/{self.workspace}/attach")
        assert stream.status == 200 and any(line == b"event: attached\n" for line in stream)
        return stream

    def start(self, prompt, **fields):
        return self.peer.start(textwrap.dedent(prompt), **self.fields | fields)

    def finish(self, run_id):
        events = list(self.peer.events(run_id))
        self.reused = next(e.data["reused"] for e in events if e.type == "started")
        return events[-1].data

    def turn(self, prompt, **fields):
        result = self.finish(self.start(prompt, **fields))
        assert result["status"] == "succeeded", result["error"]
        return result

    def ask(self, expression, **fields):
        """Have the stub work it out."""
        return json.loads(self.turn(f"answer = {expression}", **fields)["answer"])


def post_input(peer, run_id, headers=None, **body):
    return peer.request("POST", f"/v1/runs/{run_id}/input", body, headers)


def await_event(events, kind):
    return next(event.data for event in events if event.type == kind)
