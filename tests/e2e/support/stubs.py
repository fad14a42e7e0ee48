"""Scripts that stand in for Claude Code, to behave as the real one can't be made to."""

import json
import textwrap

from support.host import ROOT
from support.trees import Executable, write_tree

KEY = "sk-made-up-stub-key-81c3d5"
# Claude Code's in the first release, as an operator may have copied it. Never change that file.
RELEASED_DESCRIPTOR = ROOT / "tests/fixtures/descriptors-1/claude.json"

PRELUDE = """\
#!/usr/bin/env python3
import json, os, sys, time
from pathlib import Path

if sys.argv[1:] == ["--version"]:
    print("1.0 (stub)")
    sys.exit()
home, arguments, prompt = Path.home(), sys.argv[1:], sys.stdin.buffer.read().decode()

def emit(**event):
    print(json.dumps(event), flush=True)

def say(text):
    emit(type="assistant", message={"content": [{"type": "text", "text": text}]})

def finish(answer="Done.", **more):
    answer = answer if isinstance(answer, str) else json.dumps(answer)
    emit(type="result", subtype="success", is_error=False, result=answer, **more)
"""


def built_in(agent):
    """The agent's descriptor."""
    return json.loads((ROOT / f"agents/descriptor/built_in/{agent}.json").read_text())


def write_program(path, text):
    write_tree(path.parent, {path.name: Executable(text.encode())})
    return path


# Earlier turns come first, in a prompt that replays them.
OBEDIENT = "exec(prompt.rpartition('now says:')[2])"


def share_stub(host, body=OBEDIENT, agent="claude", login=False):
    """Share a Python stub. By default its prompt is the rest of its program."""
    path = write_program(host.folder / "stubs" / agent, PRELUDE + textwrap.dedent(body))
    access = ["--login", "--accept-terms"] if login else ["--key-file", host.key_file(KEY)]
    return host.cli("share", agent, "--path", path, *access)


def ask(peer, program, project=None, agent="claude", **fields):
    """Have the default stub run `program`, and return the result, which must be a success."""
    project = project or {"README.md": "# Demo\n"}
    result = peer.run(textwrap.dedent(program), project, agent=agent, **fields)
    assert result["status"] == "succeeded", result["error"]
    return result
