"""Reads a request in any dialect: which tools it offers, and how far its turn has come."""

import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

CWD_PATTERN = re.compile(
    r"(?:<cwd>|(?:working directory|workspace path|workspace directories)\W{1,12}?)(/[^\n<]*)",
    re.IGNORECASE,
)
REMINDER_PATTERN = re.compile(r"<(system[-_]reminder)>.*?</\1>", re.DOTALL)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def offered_tools(tools: list[Json]) -> dict[str, Json]:
    """Maps each tool's name to its input schema, which is empty for a free-form tool."""
    found: dict[str, Json] = {}
    for tool in tools:
        if nested := tool.get("functionDeclarations") or tool.get("tools"):
            found |= offered_tools(nested)
        elif "name" in (spec := tool.get("function", tool)):
            found[spec["name"]] = (
                spec.get("input_schema")
                or spec.get("parameters")
                or spec.get("parametersJsonSchema")
                or {}
            )
    return found


def history(body: Json) -> list[Json]:
    messages = body.get("messages") or body.get("input") or body.get("contents")
    return messages if isinstance(messages, list) else []


def results_since_prompt(body: Json) -> int:
    count = 0
    for message in history(body):
        content = message.get("content") or message.get("parts") or []
        parts = [{"text": content}] if isinstance(content, str) else content
        results = sum(p.get("type") == "tool_result" or "functionResponse" in p for p in parts)
        if message.get("role") == "tool" or message.get("type", "").endswith("_call_output"):
            results = 1
        count += results
        text = REMINDER_PATTERN.sub("", "".join(p.get("text", "") for p in parts))
        if message.get("role") == "user" and not results and text.strip():
            count = 0
    return count


def stated_directory(body: Json) -> str:
    for text in strings_in({key: value for key, value in body.items() if key != "tools"}):
        if match := CWD_PATTERN.search(text):
            return match[1].strip()
    return ""


def all_tools(body: Json) -> dict[str, Json]:
    """Codex declares some in its input."""
    announced = [item for item in history(body) if item.get("type") == "additional_tools"]
    return offered_tools((body.get("tools") or []) + announced)
