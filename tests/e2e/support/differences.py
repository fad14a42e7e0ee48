"""How what a model is given through guestroom may differ from what it is given at home.

docs/agents.md gives the reason for each, under the same name.
"""

import re

from mock_model.conversation import history, strings_in

# By agent and name: a pattern for the lines that only one side has, marked "home" or "lent".
LISTED = {
    "claude": {
        "subagent model": r"(home|lent) tool Agent ",
        "feature flags": r"lent ( - Text inside <pasted_content>|You must treat information you)",
    },
    "grok": {},
    "cline": {
        "questions": r"home tool ask_question ",
        "command text": r"home MARK-command it now$|lent (MARK-command|it now)$",
    },
    "codex": {
        "leading slash": r"lent The user says:$",
        "login shell": r"(home|lent)   <shell>\w+</shell>$",
    },
    "gemini": {
        "AGENTS.md": r"lent --- (End of )?Context from: \S*AGENTS.md ---$"
        r"|(home|lent) - \*\*Contextual Precedence:"
    },
}
UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def with_names_sorted(text):
    """Gemini lists its skills in the order in which it happened to read them, at home too."""
    names = r"'[\w-]+'(, '[\w-]+')+(?=[])])"
    return re.sub(names, lambda found: ", ".join(sorted(found[0].split(", "))), text)


def tool_lines(tools):
    for tool in tools:
        if nested := tool.get("functionDeclarations") or tool.get("tools"):
            yield from tool_lines(nested)
        else:
            spec = tool.get("function", tool)
            yield f"tool {spec.get('name') or spec.get('type')} {with_names_sorted(str(spec))}"


def text_lines(body):
    """The system prompt and what the CLI says, but not the tools' results."""
    texts = [body.get(name) for name in ("system", "instructions", "systemInstruction")]
    for message in history(body):
        if message.get("role") in ("system", "developer", "user"):
            parts = message.get("content") or message.get("parts")
            texts += [parts] if isinstance(parts, str) else [part.get("text") for part in parts]
    return [line.rstrip() for text in strings_in(texts) for line in text.splitlines()]


def given(model, project, home):
    """Each line of instructions and each whole tool, less the folders' paths and sessions' ids.

    Only the conversation counts, and not a call that asks for a title or a summary of it.
    """
    bodies = [
        call.body for call in model.calls if len(list(tool_lines(call.body.get("tools") or []))) > 1
    ]
    bodies = [body for body in bodies if "All done." not in strings_in(body)]
    lines = [line for body in bodies for line in [*tool_lines(body["tools"]), *text_lines(body)]]
    text = "\n".join(lines).replace(str(home), "~")
    # Claude Code gives background commands longer while its input is open.
    text = text.replace("(default 1800000", "(default 600000")
    for slash in ("/", "-", "%2F"):
        text = text.replace(
            re.sub(r"[/_]" if slash == "-" else "/", slash, str(project)), f"{slash}project"
        )
    return set(re.sub(UUID, "ID", text).splitlines()) - {""}


def unlisted(agent, at_home, lent):
    lines = [f"home {line}" for line in at_home - lent] + [
        f"lent {line}" for line in lent - at_home
    ]
    return sorted(x for x in lines if not any(re.match(p, x) for p in LISTED[agent].values()))
