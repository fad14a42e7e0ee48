"""Each dialect gives a turn as a whole answer, and as the events of a stream."""

import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from .conversation import Json

TOKENS_IN, TOKENS_OUT = 100, 20
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Usage:
    """No token stands under two kinds. Each dialect reports what it has a word for."""

    input: int = TOKENS_IN
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int = 0
    output: int = TOKENS_OUT
    searches: int = 0

    @property
    def written(self) -> int:
        return self.cache_write + self.cache_write_hour

    @property
    def all_input(self) -> int:
        return self.input + self.cache_read + self.written

    @property
    def details(self) -> Json:
        return {"cached_tokens": self.cache_read, "cache_write_tokens": self.written}


@dataclass
class Turn:
    """What the model says next, in no dialect. `input` is a string for a free-form tool."""

    model: str
    text: str = ""
    usage_asked: bool = False
    tool: str = ""
    input: Json | str = ""
    usage: Usage = field(default_factory=Usage)
    thought: str = ""


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


Answer = tuple[Json, list[Json | str]]


def anthropic(turn: Turn) -> Answer:
    blocks: list[tuple[Json, Json, Json]] = []  # finished block, emptied fields, delta
    if turn.thought:
        thinking = {"type": "thinking", "thinking": turn.thought, "signature": "unsigned"}
        blocks.append(
            (thinking, {"thinking": ""}, {"type": "thinking_delta", "thinking": turn.thought})
        )
    if turn.text:
        blocks.append(
            (
                {"type": "text", "text": turn.text},
                {"text": ""},
                {"type": "text_delta", "text": turn.text},
            )
        )
    if turn.tool:
        use = {"type": "tool_use", "id": new_id("toolu"), "name": turn.tool, "input": turn.input}
        blocks.append(
            (
                use,
                {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(turn.input)},
            )
        )
    stop = {"stop_reason": "tool_use" if turn.tool else "end_turn", "stop_sequence": None}
    used = turn.usage
    at_end = {
        "output_tokens": used.output,
        "server_tool_use": {"web_search_requests": used.searches, "web_fetch_requests": 0},
    }
    at_start = {
        "input_tokens": used.input,
        "cache_read_input_tokens": used.cache_read,
        "cache_creation_input_tokens": used.written,
        "cache_creation": {
            "ephemeral_5m_input_tokens": used.cache_write,
            "ephemeral_1h_input_tokens": used.cache_write_hour,
        },
    }
    whole: Json = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": turn.model,
        "content": [block for block, _, _ in blocks],
        "usage": at_start | at_end,
        **stop,
    }
    opening: Json = whole | {
        "content": [],
        "stop_reason": None,
        "usage": at_start | {"output_tokens": 1},
    }
    events: list[Json | str] = [{"type": "message_start", "message": opening}]
    for index, (block, emptied, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | emptied},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {"type": "message_delta", "delta": stop, "usage": at_end},
        {"type": "message_stop"},
    ]
    return whole, events


def chat_completions(turn: Turn) -> Answer:
    message: Json = {"role": "assistant", "content": turn.text or None}
    if turn.thought:
        message["reasoning_content"] = turn.thought
    if turn.tool:
        function = {"name": turn.tool, "arguments": json.dumps(turn.input)}
        message["tool_calls"] = [
            {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        ]
    finish = "tool_calls" if turn.tool else "stop"
    usage = {
        "prompt_tokens": turn.usage.all_input,
        "prompt_tokens_details": turn.usage.details,
        "completion_tokens": turn.usage.output,
        "total_tokens": turn.usage.all_input + turn.usage.output,
    }
    head = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": turn.model}
    whole = head | {
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    chunk = head | {"object": "chat.completion.chunk"}
    return whole, [
        chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        *([chunk | {"choices": [], "usage": usage}] if turn.usage_asked else []),
        "[DONE]",
    ]


def responses(turn: Turn) -> Answer:
    items: list[tuple[Json, Json, Json]] = []  # finished item, emptied fields, delta event
    if turn.thought:
        summary = [{"type": "summary_text", "text": turn.thought}]
        piece = {"type": "response.reasoning_summary_text.delta", "summary_index": 0}
        items.append(
            (
                {"type": "reasoning", "id": new_id("rs"), "summary": summary},
                {"summary": []},
                piece | {"delta": turn.thought},
            )
        )
    if turn.text:
        part = {"type": "output_text", "text": turn.text, "annotations": []}
        items.append(
            (
                {"type": "message", "id": new_id("msg"), "role": "assistant", "content": [part]},
                {"content": []},
                {
                    "type": "response.output_text.delta",
                    "content_index": 0,
                    "delta": turn.text,
                    "logprobs": [],
                },
            )
        )
    if turn.tool:
        kind, name, payload = (
            ("custom_tool_call", "input", turn.input)
            if isinstance(turn.input, str)
            else ("function_call", "arguments", json.dumps(turn.input))
        )
        items.append(
            (
                {
                    "type": kind,
                    "id": new_id("fc"),
                    "call_id": new_id("call"),
                    "name": turn.tool,
                    name: payload,
                },
                {name: ""},
                {"type": f"response.{kind}_{name}.delta", "delta": payload},
            )
        )
    usage = {
        "input_tokens": turn.usage.all_input,
        "input_tokens_details": turn.usage.details,
        "output_tokens": turn.usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": turn.usage.all_input + turn.usage.output,
    }
    output = [item | {"status": "completed"} for item, _, _ in items]
    search = {"type": "web_search_call", "status": "completed", "action": {"type": "search"}}
    output += [search | {"id": new_id("ws")} for _ in range(turn.usage.searches)]
    whole = {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": turn.model,
        "status": "completed",
        "output": output,
        "usage": usage,
    }
    opening = whole | {"status": "in_progress", "output": [], "usage": None}
    events: list[Json] = [{"type": "response.created", "response": opening}]
    for index, (item, emptied, delta) in enumerate(items):
        events += [
            {
                "type": "response.output_item.added",
                "output_index": index,
                "item": item | emptied | {"status": "in_progress"},
            },
            delta | {"output_index": index, "item_id": item["id"]},
            {"type": "response.output_item.done", "output_index": index, "item": output[index]},
        ]
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]


def gemini(turn: Turn) -> Answer:
    parts: list[Json] = [{"text": turn.text}] if turn.text else []
    if turn.thought:
        parts.insert(0, {"text": turn.thought, "thought": True})
    if turn.tool:
        parts.append({"functionCall": {"name": turn.tool, "args": turn.input}})
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    if turn.usage.searches:
        candidate["groundingMetadata"] = {"webSearchQueries": ["a query"] * turn.usage.searches}
    whole = {
        "candidates": [candidate],
        "modelVersion": turn.model,
        "responseId": new_id("resp"),
        "usageMetadata": {
            "promptTokenCount": turn.usage.all_input,
            "cachedContentTokenCount": turn.usage.cache_read,
            "candidatesTokenCount": turn.usage.output,
            "totalTokenCount": turn.usage.all_input + turn.usage.output,
        },
    }
    return whole, [whole]


DIALECTS: dict[str, Callable[[Turn], Answer]] = {
    "/messages": anthropic,
    "/chat/completions": chat_completions,
    "/responses": responses,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}


def server_sent_event(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def error_body(status: int, message: str) -> Json:
    return {
        "type": "error",
        "error": {"type": ERROR_TYPES.get(status, "api_error"), "message": message},
    }


def model_list(names: list[str], google: bool) -> Json:
    if google:
        return {"models": [{"name": f"models/{name}"} for name in names]}
    data = [{"id": name, "object": "model", "created": 0, "owned_by": "mock"} for name in names]
    return {"object": "list", "data": data, "has_more": False}
