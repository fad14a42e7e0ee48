"""A prompt cache, which remembers how much of each conversation it has been sent."""

import json
from typing import Any

from .conversation import Json, history, strings_in
from .dialects import TOKENS_IN, Usage


def marks_in(value: Any) -> list[Json]:
    if isinstance(value, dict):
        own = [value["cache_control"]] if value.get("cache_control") else []
        return own + marks_in(list(value.values()))
    return [mark for item in value for mark in marks_in(item)] if isinstance(value, list) else []


class Cache:
    def __init__(self) -> None:
        self.held: dict[tuple[str, str], int] = {}

    def use(self, model: str, body: Json, needs_marks: bool) -> Usage:
        """Each call adds TOKENS_IN to its conversation, which is known by its first message.

        Anthropic caches only what is marked, and reports the writing. The others just do it.
        """
        marks = marks_in(body)
        if needs_marks and not marks:
            return Usage()
        opening = [text for text in strings_in(history(body)[:1]) if text not in strings_in(marks)]
        key = model, json.dumps(opening)
        read = self.held.get(key, 0)
        self.held[key] = read + TOKENS_IN
        if not needs_marks:
            return Usage(cache_read=read)
        if any(mark.get("ttl") == "1h" for mark in marks):
            return Usage(input=0, cache_read=read, cache_write_hour=TOKENS_IN)
        return Usage(input=0, cache_read=read, cache_write=TOKENS_IN)
