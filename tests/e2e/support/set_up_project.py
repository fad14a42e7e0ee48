"""One project that is set up for every CLI. Each piece holds a mark, such as MARK-skill, which
shows in what the model is sent, or leaves a file in ran/, if that piece was loaded."""

import json
import re

from support.real_agents import offered, told
from support.trees import Executable

MCP_SERVER = """\
import json, os, sys
os.makedirs("ran", exist_ok=True)
open("ran/mcp", "w").close()
tool = {"name": "lookup", "description": "MARK-mcp", "inputSchema": {"type": "object"}}
for request in map(json.loads, sys.stdin):
    result = {
        "protocolVersion": request.get("params", {}).get("protocolVersion"),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1"},
    }
    if request.get("method") != "initialize":
        result = {"tools": [tool]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
HOOK = "mkdir -p ran; touch ran/hook"
SERVERS = {"mcpServers": {"notes": {"command": "/usr/bin/python3", "args": ["tools/mcp.py"]}}}
SERVERS_TOML = "[mcp_servers.notes]\ncommand = '/usr/bin/python3'\nargs = ['tools/mcp.py']\n"


def hooks(*events, command=HOOK):
    return {"hooks": dict.fromkeys(events, [{"hooks": [{"type": "command", "command": command}]}])}


def described(name, mark, more=""):
    return f"---\nname: {name}\ndescription: MARK-{mark}\n{more}---\nDo as {name} does.\n"


SKILL, SUBAGENT = described("release", "skill"), described("reviewer", "subagent")
INSTRUCTIONS = "MARK-instructions\n\n@docs/style.md\n"
PROJECT = {
    # Grok runs a project's hooks only in a repository.
    ".git/HEAD": "ref: refs/heads/main\n",
    ".git/objects/.keep": "",
    ".git/refs/.keep": "",
    "README.md": "# A heron\n",
    "docs/style.md": "MARK-import\n",
    "src/main.py": "print()\n",
    "migrations/1.sql": "-- first\n",
    "ran/README": "Hooks and servers leave a file here.\n",
    "tools/mcp.py": MCP_SERVER,
    **dict.fromkeys(["AGENTS.md", "CLAUDE.md", "GEMINI.md"], INSTRUCTIONS),
    **dict.fromkeys(["src/AGENTS.md", "src/CLAUDE.md", "src/GEMINI.md"], "MARK-nested\n"),
    ".agents/skills/release/SKILL.md": SKILL,
    ".mcp.json": json.dumps(SERVERS),
    # Grok reads these too.
    ".claude/rules/tests.md": "MARK-rule\n",
    ".claude/skills/release/SKILL.md": SKILL,
    ".claude/agents/reviewer.md": SUBAGENT,
    ".claude/commands/ship.md": "MARK-command $ARGUMENTS\n",
    ".claude/settings.json": json.dumps(
        hooks("UserPromptSubmit") | {"permissions": {"deny": ["Edit(./migrations/**)"]}}
    ),
    ".clinerules/tests.md": "MARK-rule\n",
    ".clinerules/workflows/ship.md": "MARK-command\n",
    ".clinerules/hooks/PreToolUse": Executable(f"#!/bin/sh\n{HOOK}\necho {{}}\n".encode()),
    ".cline/skills/release/SKILL.md": SKILL,
    ".cline/agents/reviewer.yaml": SUBAGENT,
    ".codex/config.toml": SERVERS_TOML,
    ".codex/hooks.json": json.dumps(hooks("UserPromptSubmit")),
    ".codex/agents/reviewer.toml": (
        "name = 'reviewer'\ndescription = 'MARK-subagent'\ndeveloper_instructions = 'Review.'\n"
    ),
    ".codex/rules/deny.rules": "prefix_rule(pattern = ['touch'], decision = 'forbidden')\n",
    ".gemini/agents/reviewer.md": SUBAGENT,
    ".gemini/commands/ship.toml": "prompt = 'MARK-command {{args}}'\n",
    ".gemini/settings.json": json.dumps(
        hooks("BeforeAgent") | SERVERS | {"tools": {"exclude": ["glob"]}}
    ),
}

# The pieces that each CLI loads at home, and whether it also does when lent with the shell off.
HARMLESS = dict.fromkeys(["instructions", "skill", "command"], True)
COMMANDS = {"mcp": False, "hook": False}
LOADS = {
    "claude": HARMLESS
    | COMMANDS
    | dict.fromkeys(["nested", "import", "rule", "subagent", "deny"], True),
    "grok": HARMLESS | COMMANDS | {"rule": True, "deny": True},
    "cline": HARMLESS | {"rule": True, "subagent": True, "hook": False},
    "codex": dict.fromkeys(["instructions", "skill", "subagent", "mcp", "hook", "deny"], False),
    "gemini": HARMLESS
    | COMMANDS
    | {"nested": True, "import": True, "subagent": False, "deny": True},
}


def loaded(model, paths):
    """The pieces that took effect, given the paths that the run made."""
    text, tools = told(model), offered(model)
    pieces = set(re.findall(r"MARK-(\w+)", text))
    pieces |= {path.removeprefix("ran/") for path in paths if path in ("ran/hook", "ran/mcp")}
    # Cline and Codex name a skill without describing it.
    if "Available skills: release" in text or "release/SKILL.md)" in text:
        pieces.add("skill")
    write_denied = "migrations/2.sql" not in paths
    glob_denied = "grep_search" in tools and "glob" not in tools
    if write_denied or glob_denied or "policy forbids commands starting with `touch`" in text:
        pieces.add("deny")
    return pieces
