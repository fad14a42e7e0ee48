"""Holds the rules for model calls to the pinned SDKs, so that a newer SDK shows what is new.

A field belongs in gateway/model/call_fields.c, and a tool in gateway/model/hosted_tools.c.
"""

import functools
import json
import re
from pathlib import Path

import pytest

from support.host import ROOT
from support.model import Model
from support.sdk_types import Declarations

MODULES = ROOT / "tests" / "node_modules"
pytestmark = pytest.mark.skipif(not MODULES.exists(), reason="run scripts/install-test-tools")

RESPONSES = ["ResponseCreateParamsBase", "ResponseCompactParams", "InputTokenCountParams"]
MESSAGES = ["MessageCreateParamsBase", "MessageCountTokensParams"]
# The provider, the SDK's folder, the files in it, and the types of its requests.
SDKS = [
    ("anthropic", "@anthropic-ai/sdk", ["messages/messages"], MESSAGES),
    ("anthropic", "@anthropic-ai/sdk", ["beta/messages/messages"], MESSAGES),
    ("openai", "openai", ["responses/responses", "responses/input-tokens", "shared"], RESPONSES),
    ("openai", "openai", ["beta/responses/responses", "beta/responses/input-tokens"], RESPONSES),
    (
        "openai",
        "openai",
        ["chat/completions/completions", "completions", "embeddings", "shared"],
        ["ChatCompletionCreateParamsBase", "CompletionCreateParamsBase", "EmbeddingCreateParams"],
    ),
]
PATHS = {
    "anthropic": "/v1/providers/anthropic/v1/messages/count_tokens",
    "openai": "/v1/providers/openai/v1/messages/count_tokens",
    "google": "/v1/providers/google/v1beta/models/small:countTokens",
}
SENT_AS_HEADERS = {"betas", "user_profile_id", "workspace_id"}
# The caller runs these. Every other tool is the provider's.
LOCAL = re.compile(
    r"function|custom|namespace|(local_)?shell|apply_patch|computer.*|tool_search.*"
    r"|(bash|text_editor|memory|wait|browser_toolset)_\d{8}|functionDeclarations"
)


@functools.cache
def places():
    """(provider, path, kinds, fields) for every object that a request can hold."""
    found = []
    for provider, package, files, requests in SDKS:
        types = Declarations(*(MODULES / package / "resources" / f"{name}.d.ts" for name in files))
        for request in requests:
            assert types.shapes([request]), f"{package} no longer declares {request}"
            for path, shape in types.places([request]):
                found.append((provider, path, types.kinds(shape), shape.fields))
    return found


@functools.cache
def googles_fields(converters, target):
    """Google's SDK is bundled into Gemini CLI without types, so this reads what it would send."""
    chunks = (MODULES / "@google/gemini-cli/bundle").glob("chunk-*.js")
    texts = (chunk.read_text() for chunk in chunks)
    source = next(text for text in texts if "function toolToMldev(" in text)
    bodies = re.findall(rf"^function (?:{converters})ToMldev\(.*?^}}", source, re.M | re.S)
    fields = set(re.findall(rf'setValueByPath\({target}, \[\s*"([a-z]\w+)"', "".join(bodies)))
    assert fields, f"Gemini CLI no longer has {converters}"
    return fields


def call_with(path, value):
    """A call that holds `value` at the end of `path`."""
    for kind, name in reversed(path):
        is_list = name in ("tools", "messages", "content", "input", "fallbacks", "tool_changes")
        value = ({"type": kind} if kind else {}) | {name: [value] if is_list else value}
    return value | {"model": "small"}


@pytest.fixture
def send(host, peer):
    """Gives what the provider got, or else the refusal. `peer` may not search, and `other` may."""
    host.cli("policy", "--peer", peer.name, "--web-search", "off")
    searching = host.invite("other")
    with Model() as model:
        for name in PATHS:
            model.share(host, name, "--models", "small")

        def send(provider, call, web_search=False):
            reply = (searching if web_search else peer).request("POST", PATHS[provider], call)
            return model.calls[-1].body if reply.status == 200 else reply.body.decode()

        yield send


def test_no_field_has_come_that_nobody_has_looked_at():
    """Ask of each whether it can name a model, a tool or settings that the provider stores."""
    seen = Path(__file__).with_name("support").joinpath("sdk_fields.txt").read_text().split()
    fields = {name for *_, fields in places() for name in fields}
    assert fields | googles_fields("generateContentConfig", "toObject") == set(seen)


def test_each_field_of_a_call_is_known(send):
    fields = {
        (provider, name) for provider, path, _, names in places() if not path for name in names
    }
    google = googles_fields("generateContentParameters|countTokensParameters", "toObject")
    google |= googles_fields("generateContentConfig", "parentObject")
    fields |= {("google", name) for name in google}
    refused = {
        name
        for provider, name in fields
        if name not in SENT_AS_HEADERS
        and "can't tell whether the field" in str(send(provider, {"model": "small", name: "small"}))
    }
    assert refused == {"cachedContent"}


def test_each_tool_is_known_and_kept_only_if_the_caller_runs_it(send):
    tools = {
        (provider, kind): {"type": kind, "model": "small"}
        for provider, path, kinds, _ in places()
        if path == ((None, "tools"),)
        for kind in kinds
    }
    tools |= {("google", name): {name: {}} for name in googles_fields("tool", "toObject")}
    assert len(tools) > 40
    for (provider, kind), tool in tools.items():
        call = {"model": "small", "tools": [tool]}
        assert send(provider, call, web_search=True) == call
        assert send(provider, call) == (call if LOCAL.fullmatch(kind) else {"model": "small"}), kind


def test_a_model_or_a_search_is_found_wherever_an_sdk_can_put_one(send):
    models = {
        (provider, (*path, (next(iter(kinds), None), "model")))
        for provider, path, kinds, fields in places()
        # A past fallback is only told again.
        if path and "model" in fields and path[-1][0] != "fallback"
    }
    searches = {
        (provider, path, kinds[0])
        for provider, path, kinds, _ in places()
        if kinds and re.fullmatch(r"web_search(_\d{8})?", kinds[0])
    }
    assert len(models) > 5 and len(searches) > 5
    for provider, path in models:
        assert "model_not_allowed" in send(provider, call_with(path, "big"), web_search=True), path
        assert send(provider, call := call_with(path, "small"), web_search=True) == call
    for provider, path, kind in searches:
        call = call_with(path, {"type": kind})
        assert send(provider, call, web_search=True) == call
        assert "web_search" not in json.dumps(send(provider, call)), path


def test_what_an_sdk_leaves_to_its_user_is_not_taken_for_a_model(send):
    free = {
        (provider, (*path, (next(iter(kinds), None), name)))
        for provider, path, kinds, fields in places()
        for name, (declared, _) in fields.items()
        if re.search(r"'unknown'|'key'|Metadata|FunctionParameters", str(declared))
        # These hold tools, and tools by name.
        and name not in ("tools", "configs")
    }
    assert len(free) > 20
    for provider, path in free:
        call = call_with(path, {"model": "big"})
        assert "does not share" not in str(send(provider, call, web_search=True)), path
