"""The real CLIs with real models' names, to which they react as they never do to a made-up one."""

import re

import pytest

from support.model import Model
from support.offline import offline
from support.real_agents import INSTALLED, NEW_NODE, PROGRAMS, changed, own_host
from support.stubs import built_in

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, INSTALLED]

ANSWER = {"say": "All done."}
SEARCH = {"grok": "web_search", "gemini": "google_web_search"}


def case(agent, *rest, long=False):
    marks = [NEW_NODE] * (agent == "gemini") + [pytest.mark.long] * long
    return pytest.param(agent, *rest, marks=marks)


def called(model):
    return {
        call.body.get("model") or re.search(r"/models/(.*):", call.path)[1] for call in model.calls
    }


def run(agent, model, *sharing, web_search="on"):
    with own_host() as host:
        model.share(host, agent, "--path", PROGRAMS / agent, *sharing)
        host.cli("policy", "--web-search", web_search)
        result = host.invite().run("Hello", {"a": "a"}, agent=agent)
    assert changed(result) == [] and result["answer"] == "All done."
    return result


@offline
@pytest.mark.parametrize(
    "agent, name, web_search",
    [
        case("claude", "claude-opus-4-1", "on"),
        case("claude", "claude-sonnet-4-6[1m]", "off"),
        case("claude", "claude-opus-5-6", "on"),
        case("claude", "claude-fable-5-2", "on", long=True),
        case("codex", "gpt-6.3-astra", "on"),
        case("codex", "gpt-6.3-astra", "off", long=True),
        case("codex", "gpt-5.1-codex", "on", long=True),
        case("cline", "gpt-5", "off", long=True),
        case("gemini", "gemini-3.1-pro-preview", "off", long=True),
        case("grok", "grok-4.6", "off", long=True),
    ],
)
def test_a_listed_model_is_the_one_that_is_called_and_named(agent, name, web_search):
    with Model({"shell": "true"}, ANSWER, models=[name], caching=True) as model:
        result = run(agent, model, "--models", name, web_search=web_search)
    assert called(model) == {result["model"]} == {name.removesuffix("[1m]")}
    assert not [refusal for refusal in result["blocked"] if refusal["target"] == "model call"]


@offline
@pytest.mark.parametrize(
    "agent, name", [case("grok", "grok-code-fast-1"), case("gemini", "gemini-2.5-pro")]
)
def test_a_search_goes_to_the_listed_model(agent, name):
    search = {"tool": {"name": SEARCH[agent], "input": {"query": "herons"}}}
    with Model(search, ANSWER, models=[name]) as model:
        result = run(agent, model, "--models", name)
    assert result["blocked"] == [] and called(model) == {name}
    hosted = re.compile(rb'"type": ?"web_search"|"googleSearch"')
    assert any(hosted.search(call.raw) for call in model.calls)


@offline
def test_with_no_list_grok_takes_its_own_default_and_not_the_providers_first():
    with Model(ANSWER, models=["grok-2-image", "grok-4.6"]) as model:
        assert run("grok", model)["model"] == "grok-4.6"
    assert "grok-2-image" not in called(model)


@offline
@pytest.mark.parametrize(
    "agent, name", [case("gemini", name, long=True) for name in built_in("gemini")["renames"]]
)
def test_what_a_descriptor_says_is_renamed_is(agent, name):
    renamed = built_in(agent)["renames"][name]
    with Model(ANSWER) as model:
        result = run(agent, model, "--models", f"{name},{renamed}")
    assert called(model) == {result["model"]} == {renamed}
