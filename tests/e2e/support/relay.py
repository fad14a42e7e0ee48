"""Calls to the providers that a host relays."""

from support.model import ONE_CALL

MESSAGES = "/v1/providers/anthropic/v1/messages"
CHAT = "/v1/providers/openai/chat/completions"
RESPONSES = "/v1/providers/openai/v1/responses"
GEMINI = "/v1/providers/google/v1beta/models/mock-model"
CALL = {"model": "mock-model", "messages": [{"role": "user", "content": "Hi"}]}
STREAM = CALL | {"stream": True}


def spent(peer):
    usage = peer.get("/v1/host").ok()["usage"]
    return {name: usage[name] for name in ONE_CALL}
