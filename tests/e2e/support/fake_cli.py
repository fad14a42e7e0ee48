#!/usr/bin/env python3
"""A strict fake of Cursor, Devin or Antigravity, by the name that it is run under.

It is written from their documentation and refuses any argument that is not there. It tries to
write a file and to run a command, as far as its settings allow, and answers with what it was given.
"""

import argparse
import json
import os
import re
import sys
from pathlib import Path

HOME = Path.home()


def parse(switches=(), **values):
    """A value is a list of choices, or None for any text."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--version", action="version", version="0.0 (fake)")
    for switch in switches:
        parser.add_argument(switch, action="store_true", required=True)
    for name, choices in values.items():
        flag = "-p" if name == "p" else "--" + name.replace("_", "-")
        parser.add_argument(flag, choices=choices, required=name != "model")
    return parser.parse_args()


def work(settings, write_rule, command_rule):
    """Return whether the write and the command were allowed."""
    denied = settings["permissions"]["deny"]
    if write_rule not in denied:
        Path("hello.txt").write_text("hello\n")
    if command_rule not in denied:
        os.system("echo ran > ran.txt")
    return write_rule not in denied, command_rule not in denied


def answer(prompt, key):
    return json.dumps({"prompt": prompt, "key": key})


def emit(**event):
    print(json.dumps(event), flush=True)


def cursor():
    switches = ["-p", "--trust", "--force"]
    values = {"output_format": ["stream-json"], "sandbox": ["disabled"], "workspace": [os.getcwd()]}
    flags = parse(switches, **values, model=None)
    settings = json.loads(Path(os.environ["CURSOR_CONFIG_DIR"], "cli-config.json").read_text())
    assert settings["version"] == 1 and "vimMode" in settings["editor"]
    key = os.environ.get("CURSOR_API_KEY")
    key = key or json.loads((HOME / ".config/cursor/auth.json").read_text())["accessToken"]

    emit(type="system", subtype="init", session_id="s", model=flags.model)
    calls = {"writeToolCall": {"path": "hello.txt"}, "shellToolCall": {"command": "echo"}}
    for (tool, args), allowed in zip(calls.items(), work(settings, "Write(**)", "Shell(*)")):
        emit(type="tool_call", subtype="started", call_id=tool, tool_call={tool: {"args": args}})
        end = {"args": args, "result": {"success" if allowed else "permissionDenied": {}}}
        emit(type="tool_call", subtype="completed", call_id=tool, tool_call={tool: end})
    texts = ["Working.", answer(sys.stdin.read(), key)]
    for text in texts:
        emit(type="assistant", message={"content": [{"type": "text", "text": text}]})
    usage = {"inputTokens": 7, "outputTokens": 3}
    emit(type="result", subtype="success", is_error=False, result="".join(texts), usage=usage)


def devin():
    values = {"permission_mode": ["dangerous"], "respect_workspace_trust": ["false"]}
    flags = parse(["-p"], **values, prompt_file=None, config=None, export=None, model=None)
    login = (HOME / ".local/share/devin/credentials.toml").read_text()
    key = re.search(r"windsurf_api_key = ['\"](.*)['\"]", login)[1]
    work(json.loads(Path(flags.config).read_text()), "Write(**)", "exec")

    print(answer(Path(flags.prompt_file).read_text(), key))
    export = {
        "agent": {"model_name": flags.model},
        "steps": [{"source": "agent", "tool_calls": [{"function_name": "write"}]}],
        "final_metrics": {"total_prompt_tokens": 7, "total_completion_tokens": 3},
    }
    Path(flags.export).write_text(json.dumps(export))


def agy():
    # Go's flag parser reads "-p=" as an empty value.
    sys.argv = [part for word in sys.argv for part in (["-p", ""] if word == "-p=" else [word])]
    switches = ["--dangerously-skip-permissions", "--disable-slash-commands"]
    formats = dict.fromkeys(["input_format", "output_format"], ["stream-json"])
    parse(switches, **formats, p=[""], add_dir=[os.getcwd()], print_timeout=None, model=None)
    folder = HOME / ".gemini/antigravity-cli"
    settings = json.loads((folder / "settings.json").read_text())
    if settings.get("modelProvider") == "gemini":
        assert os.environ["GOOGLE_GEMINI_BASE_URL"].startswith("http://127.0.0.1:")
        key = os.environ["GEMINI_API_KEY"]
    else:
        key = json.loads((folder / "antigravity-oauth-token").read_text())["access_token"]
    (request,) = map(json.loads, sys.stdin)
    assert request["event"] == request["message"]["role"] == "user"

    emit(event="init", conversation_id="c", init={"cwd": os.getcwd()})
    allowed = work(settings, f"write_file({os.getcwd()})", "command(*)")
    text = answer(request["message"]["content"], key)
    for step in [{"step_type": "tool", "tool_name": "view"}, {"step_type": "agent_response"}]:
        emit(event="step_update", step_update={**step, "state": "DONE", "text_delta": text})
    denied = [{"action": name} for name, ok in zip(["write_file", "command"], allowed) if not ok]
    usage = {"input_tokens": 7, "output_tokens": 3}
    result = {"status": "SUCCESS", "response": text, "denied_actions": denied, "usage": usage}
    emit(event="result", result=result)


if __name__ == "__main__":
    {"cursor-agent": cursor, "devin": devin, "agy": agy}[Path(sys.argv[0]).name]()
