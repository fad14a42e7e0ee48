"""Picks a script's next step, and fits it to the tools that a CLI offers."""

import json
import posixpath
import shlex
from typing import Any

from .conversation import Json, history, results_since_prompt, strings_in

STEP_KINDS = ("write", "read", "shell", "tool", "say", "status", "raw")
# In order of preference; the first is also the stock name.
TOOL_NAMES = {
    "write": ("Write", "write", "write_file", "editor", "search_replace", "apply_patch"),
    "read": ("Read", "read", "read_file", "read_files"),
    "shell": (
        "Bash",
        "bash",
        "run_terminal_command",
        "run_terminal_cmd",
        "run_commands",
        "run_shell_command",
        "exec_command",
        "shell_command",
        "shell",
    ),
}
STOCK_SCHEMA: Json = {"properties": {"file_path": {}, "content": {}, "command": {}}}
PATH_FIELDS = ("file_path", "filePath", "path", "target_file", "absolute_path")
CONTENT_FIELDS = ("content", "contents", "new_text", "new_string")


def tool_input(kind: str, name: str, schema: Json, value: Any) -> Json | str:
    """Fits a write, read or shell step to the fields that this tool's schema names."""
    fields = schema.get("properties", {})
    if name == "apply_patch":
        lines = "".join(f"+{line}\n" for line in value["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {value['path']}\n{lines}*** End Patch\n"
        return {"input": patch} if fields else patch
    known: Json
    if kind == "shell":
        as_list = fields.get("command", {}).get("type") == "array"
        known = {
            "command": ["sh", "-c", value] if as_list else value,
            "cmd": value,
            "commands": [value],
            "description": "Run a scripted command",
        }
    else:
        known = dict.fromkeys(PATH_FIELDS, value["path"]) | {"files": [{"path": value["path"]}]}
        if kind == "write":
            known |= dict.fromkeys(CONTENT_FIELDS, value["content"]) | {"old_string": ""}
    return {field: known[field] for field in fields if field in known}


def tool_call(step: Json, tools: dict[str, Json], root: str) -> tuple[str, Json | str]:
    if "tool" in step:
        return step["tool"]["name"], step["tool"].get("input", {})
    kind = next(kind for kind in TOOL_NAMES if kind in step)
    value = step[kind]
    if kind != "shell":
        value = value | {"path": posixpath.join(root, value["path"])}
    name = next((name for name in TOOL_NAMES[kind] if name in tools), TOOL_NAMES[kind][0])
    if name not in tools and tools.keys() & {"exec", "exec_command"}:
        return codex_call(kind, value, in_javascript="exec_command" not in tools)
    return name, tool_input(kind, name, tools.get(name, STOCK_SCHEMA), value)


def codex_call(kind: str, value: Any, in_javascript: bool) -> tuple[str, Json | str]:
    """Codex reads by shell, and for some models wraps each tool in JavaScript for `exec`."""
    if kind == "write":
        patch = tool_input(kind, "apply_patch", {}, value)
        if in_javascript:
            return "exec", f"text(await tools.apply_patch({json.dumps(patch)}))"
        return "exec_command", {"cmd": f"apply_patch <<'END_OF_PATCH'\n{patch}END_OF_PATCH"}
    call = {"cmd": value if kind == "shell" else f"cat {shlex.quote(value['path'])}"}
    if in_javascript:
        return "exec", f"text(await tools.exec_command({json.dumps(call)}))"
    return "exec_command", call


def calls_tool(step: Json) -> bool:
    return any(kind in step for kind in (*TOOL_NAMES, "tool"))


def choose_step(script: list[Json], body: Json, tools: dict[str, Json]) -> Json:
    prompts = "\n".join(strings_in([m for m in history(body) if m.get("role") == "user"]))
    script = [step for step in script if "unless" not in step or step["unless"] not in prompts]
    wanted = {name for names in TOOL_NAMES.values() for name in names} | {"exec"}
    wanted |= {step["tool"]["name"] for step in script if "tool" in step}
    if wanted & tools.keys():
        steps = script[results_since_prompt(body) :]
    else:
        steps = [step for step in script if not calls_tool(step)]
    return steps[0] if steps else {"say": "Done."}


def check_script(script: Any) -> list[Json]:
    if not isinstance(script, list):
        raise ValueError("not a list of steps")
    for index, step in enumerate(script):
        if not isinstance(step, dict) or not any(kind in step for kind in STEP_KINDS):
            raise ValueError(f"step {index} has none of {', '.join(STEP_KINDS)}")
        try:
            if calls_tool(step):
                tool_call(step, {}, "")
        except (KeyError, TypeError) as error:
            raise ValueError(f"step {index} is malformed: {error!r}") from error
    return script
