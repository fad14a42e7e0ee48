"""Prices, budgets and the usage report. Each cost is worked out by hand from the list prices."""

import concurrent.futures
import csv
import datetime
import json

import pytest

from support.admin import ANY_PORT, Admin, bearer
from support.model import Model
from support.stubs import share_stub
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]

MESSAGES = "/v1/providers/anthropic/v1/messages"
CHAT = "/v1/providers/openai/chat/completions"
RESPONSES = "/v1/providers/openai/v1/responses"
GEMINI = "/v1/providers/google/v1beta/models/{}:streamGenerateContent?alt=sse"

# It makes as many calls as its prompt says.
CALLER = """
    import urllib.request
    name = arguments[arguments.index("--model") + 1] if "--model" in arguments else "dime"
    body = json.dumps({"model": name, "max_tokens": 20, "messages": []}).encode()
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
    for _ in range(int(prompt.split()[-1])):
        urllib.request.urlopen(urllib.request.Request(url, body, headers)).read()
    finish()
"""


@pytest.fixture
def model(host):
    """A call to "dime" costs 100 * $0.0005 + 20 * $0.0025, which is ten cents."""
    host.cli("price", "dime", "--input", "500", "--output", "2500")
    with Model({"say": "Hello."}) as model:
        for name in ("anthropic", "openai", "google"):
            model.share(host, name)
        yield model


@pytest.fixture
def agent(host, model):
    share_stub(host, CALLER)
    model.share(host, "claude")


def call(peer, name="dime", path=MESSAGES, **more):
    body = {"model": name, "max_tokens": 20, "messages": [{"role": "user", "content": "Hi"}]}
    return peer.request("POST", path, body | more)


def spent(host, *arguments):
    return host.cli_json("usage", *arguments)["dollars"]


def change_database(host, statement):
    if host.database:
        spent(host)  # That delivers what the host has yet to.
        return host.database.sql(statement)
    with host.sqlite(timeout=30) as database, database:
        database.execute(statement)


def events(*items):
    return {"raw": [f"data: {json.dumps(item)}\n\n" for item in items]}


def test_replies_in_each_dialect_cost_what_the_list_prices_give(host, peer, model):
    anthropic = {
        "input_tokens": 12,
        "cache_creation_input_tokens": 3000,
        "cache_read_input_tokens": 40000,
        "cache_creation": {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000},
        "output_tokens": 1,
    }
    at_end = {"output_tokens": 500, "server_tool_use": {"web_search_requests": 2}}
    chat = {
        "prompt_tokens": 9000,
        "completion_tokens": 700,
        "prompt_tokens_details": {"cached_tokens": 8192},
        "completion_tokens_details": {"reasoning_tokens": 640},
    }
    response = {
        "model": "gpt-5.4-2026-03-05",
        "output": [{"type": "web_search_call", "status": "completed"}],
        "usage": {
            "input_tokens": 300000,
            "input_tokens_details": {"cached_tokens": 250000},
            "output_tokens": 1000,
        },
    }
    gemini = {
        "promptTokenCount": 5000,
        "cachedContentTokenCount": 4000,
        "candidatesTokenCount": 100,
        "thoughtsTokenCount": 300,
    }
    answered = "claude-sonnet-4-5-20250929"
    cases = {
        answered: (
            MESSAGES,
            events(
                {"type": "message_start", "message": {"model": answered, "usage": anthropic}},
                {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": at_end},
                {"type": "message_stop"},
            ),
            12 * 3 + 1000 * 3.75 + 2000 * 6 + 40000 * 0.3 + 500 * 15 + 2 * 10_000,
        ),
        "gpt-5-2025-08-07": (
            CHAT,
            events({"model": "gpt-5-2025-08-07", "choices": [], "usage": chat}),
            808 * 1.25 + 8192 * 0.125 + 700 * 10,
        ),
        # Past 272,000 tokens of input, all of the call is dearer.
        "gpt-5.4-2026-03-05": (
            RESPONSES,
            events({"type": "response.completed", "response": response}),
            50000 * 5 + 250000 * 0.5 + 1000 * 22.5 + 10_000,
        ),
        "gemini-2.5-pro": (
            GEMINI.format("gemini-2.5-pro"),
            events(
                {
                    "candidates": [{"finishReason": "STOP"}],
                    "modelVersion": "gemini-2.5-pro",
                    "usageMetadata": gemini,
                }
            ),
            1000 * 1.25 + 4000 * 0.125 + 400 * 10,
        ),
    }
    for path, step, _ in cases.values():
        model.script = [step]
        body = {} if "google" in path else {"model": "dime", "stream": True}
        assert peer.request("POST", path, body).status == 200

    report = host.cli_json("usage")
    expected = {name: pytest.approx(case[2] / 1e6, abs=1e-10) for name, case in cases.items()}
    assert {row["model"]: row["dollars"] for row in report["rows"]} == expected
    assert report["dollars"] == 0.47757
    assert (report["unpriced"], report["estimated"], report["searches"]) == (False, False, 3)
    assert report["input_tokens"] == 43012 + 9000 + 300000 + 5000
    assert (report["cache_write_tokens"], report["cache_write_1h_tokens"]) == (3000, 2000)


def test_a_price_is_set_shown_and_removed_and_past_costs_stay(host, peer, model):
    model.script = [{"say": "Hi", "usage": {"input": 0, "cache_read": 1000, "output": 0}}]
    shown = host.cli("price", "GPT-5", "--input", "$1,50", "--output", "2 USD").stdout
    assert "costs as much as other input" in shown
    own = {"model": "GPT-5", "own": True, "input": 1.5, "output": 2}
    assert host.cli_json("price")["prices"][1] == own
    call(peer, "gpt-5-2025-08-07", CHAT).ok()
    assert host.cli_json("price", "gpt-5", "--remove")["prices"][0]["input"] == 1.25
    assert spent(host) == 0.0015
    call(peer, "gpt-5-2025-08-07", CHAT).ok()
    assert spent(host) == 0.001625

    for arguments, words in [
        ("x --input 1", "both input and output"),
        ("x --input 1,500 --output 1", "1500 or 1.5000"),
        ("x --input €3 --output 1", "US dollars"),
        ("x --input none --output 1", "US dollars"),
        ("--input 1 --output 1", "name the model"),
        ("gpt-5 --remove", "no price for gpt-5"),
        ("x", "has no price"),
    ]:
        done = host.cli("price", *arguments.split(), check=False)
        assert done.returncode != 0 and words in done.stderr, arguments


def test_an_unknown_model_is_unpriced_and_refused_under_a_budget_until_it_has_a_price(
    host, peer, model
):
    call(peer, "claude-opus-5-77").ok()
    report = host.cli_json("usage")
    assert (report["dollars"], report["rows"][0]["dollars"], report["unpriced"]) == (0, None, True)
    assert "unpriced" in host.cli("usage").stdout

    assert "claude-opus-5-77" in host.cli("limit", "--host-dollars-per-month", "$5").stderr
    message = call(peer, "claude-opus-5-77").refused(403, "unpriced")
    assert "`guestroom price MODEL " in call(peer, "x;y").refused(403, "unpriced")
    assert len(model.calls) == 1
    host.cli(*message.split("`")[1].replace("DOLLARS", "0").split()[1:])
    call(peer, "claude-opus-5-77").ok()
    assert host.cli_json("usage")["unpriced_tokens"] == 120


@pytest.mark.parametrize(
    "path, ordinary, faster, name",
    [
        (MESSAGES, {"speed": "standard"}, {"speed": "fast"}, "dime:fast"),
        (CHAT, {"service_tier": "flex"}, {"service_tier": "priority"}, "dime:priority"),
        (RESPONSES, {"service_tier": None}, {"service_tier": "not-yet-sold"}, "dime:not-yet-sold"),
        (GEMINI, {"serviceTier": "standard"}, {"serviceTier": 3}, "dime:other"),
        (GEMINI, {}, {"service_tier": "SERVICE_TIER_PRIORITY"}, "dime:priority"),
    ],
)
def test_faster_service_needs_a_price_of_its_own(host, peer, model, path, ordinary, faster, name):
    path = path.replace("{}:streamGenerateContent?alt=sse", "dime:generateContent")
    host.cli("limit", "--dollars-per-day", "5")
    call(peer, path=path, **ordinary).ok()
    assert f"`guestroom price {name} " in call(peer, path=path, **faster).refused(403, "unpriced")
    assert len(model.calls) == 1

    host.cli("price", name, "--input", "3000", "--output", "15000")
    call(peer, path=path, **faster).ok()
    rows = host.cli_json("usage")["rows"]
    assert {row["model"]: row["dollars"] for row in rows} == {"dime": 0.1, name: 0.6}


def test_an_answer_by_an_unknown_name_is_charged_as_asked_and_marked(host, peer, model):
    model.script = [{"say": "Hi", "model": "something-else"}]
    call(peer).ok()
    (row,) = host.cli_json("usage")["rows"]
    assert (row["model"], row["dollars"], row["estimated"]) == ("something-else", 0.1, True)
    assert "~$0.10" in host.cli("usage").stdout


@pytest.mark.parametrize("period", ["day", "month"])
def test_a_peers_budget_warns_at_four_fifths_then_refuses_until_its_period_ends(
    host, peer, model, period
):
    host.cli("limit", "--peer", "guest", f"--dollars-per-{period}", "0,50")
    warnings = [call(peer).headers["Guestroom-Warning"] for _ in range(5)]
    assert warnings[:4] == [None] * 4 and "80%" in warnings[4]
    refusal = call(peer)
    assert f"$0.50 a {period}" in refusal.refused(429, "quota")
    assert 0 < int(refusal.headers["Retry-After"]) <= 31 * 86400
    described = peer.get("/v1/host").ok()
    assert (described["limits"]["dollars_left"], described["usage"]["dollars"]) == (0, 0.5)
    call(host.invite("other")).ok()
    host.cli("price", "free", "--input", "0", "--output", "0")
    call(peer, "free").ok()

    today = datetime.datetime.now(datetime.timezone.utc).date()
    first = today if period == "day" else today.replace(day=1)
    change_database(host, f"UPDATE usage SET day = '{first}'")
    call(peer).refused(429, "quota")
    change_database(host, f"UPDATE usage SET day = '{first - datetime.timedelta(1)}'")
    call(peer).ok()


def test_the_hosts_budget_holds_for_all_and_tells_none_what_another_spent(host, peer, model):
    host.cli("limit", "--host-dollars-per-month", "0.27")
    other = host.invite("other")
    for _ in range(3):
        call(other).ok()
    host.cli("revoke", "other")
    described = peer.get("/v1/host").ok()
    told = call(peer).refused(429, "quota") + json.dumps(described | {"version": 0, "urls": 0})
    assert "the host's budget" in told and "running low" in told
    assert "0.27" not in told and "0.3" not in told
    assert "$0.30 of $0.27 this month" in host.cli("status").stdout


@pytest.mark.concurrent
@pytest.mark.parametrize("flag, peer_count", [("dollars-per-day", 1), ("host-dollars-per-day", 3)])
def test_a_hundred_calls_at_once_overshoot_by_less_than_one(host, model, flag, peer_count):
    peers = [host.invite(f"peer{i}") for i in range(peer_count)]
    host.cli("limit", f"--{flag}", "2.05")
    model.script = [{"say": "Hello.", "delay": 0.03}]
    with concurrent.futures.ThreadPoolExecutor(100) as pool:
        statuses = list(pool.map(lambda i: call(peers[i % peer_count]).status, range(100)))
    assert sorted(statuses) == [200] * 21 + [429] * 79
    assert (spent(host), len(model.calls)) == (2.1, 21)


@pytest.mark.concurrent
def test_a_call_waits_for_anothers_reservation_only_where_the_budget_needs_it(host, peer, model):
    host.cli("limit", "--dollars-per-day", "1")
    model.script = [{"say": "Hello.", "stall_after": 1}]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        first = pool.submit(call, peer, max_tokens=1000)
        wait_until(lambda: model.calls)
        second = pool.submit(call, peer, max_tokens=1000)
        assert not concurrent.futures.wait([second], 0.7).done and len(model.calls) == 1
        host.cli("limit", "--dollars-per-day", "100")
        wait_until(lambda: len(model.calls) == 2)
        model.release()
        assert (first.result().status, second.result().status) == (200, 200)


def test_a_run_tells_its_cost_and_is_stopped_at_the_budget(host, peer, agent, stranger):
    assert peer.run("1", agent="claude", model="unknown")["dollars"] is None
    assert peer.run("true")["dollars"] == 0
    host.cli("limit", "--dollars-per-day", "0.50")
    stranger.join(peer.invite).write({"a": "1"})
    said = stranger.cli("run", "claude", "2").said
    assert "$0.20; $0.30 of your budget left" in said and "80%" not in said
    assert "$0.30 of $0.50 left today" in stranger.cli("models").said

    result = peer.run("10", agent="claude")
    assert (result["status"], result["error_code"]) == ("failed", "quota")
    assert "$0.50 a day" in result["error"] and "80%" in result["notices"][-1]
    assert (result["dollars"], result["dollars_left"]) == (0.3, 0)
    assert result["usage_by_kind"]["input"] == 300
    assert "$0.50 a day" in peer.post_run("1", agent="claude").refused(429, "quota")
    assert peer.run("true")["status"] == "succeeded"


def test_an_unpriced_model_is_refused_before_the_upload(host, peer, agent, model, stranger):
    host.cli("limit", "--dollars-per-month", "20 USD")
    host.cli("share", "claude", "--models", "new[1m],dime")
    stranger.join(peer.invite).write({"a": "1"})
    for naming in ([], ["--model", "new[1m]"]):
        assert (
            "guestroom price 'new[1m]'" in stranger.cli("run", "claude", "1", *naming, code=1).said
        )
    assert peer.get("/v1/workspaces").ok()["workspaces"] == [] and model.calls == []
    assert peer.get("/v1/host").ok()["agents"][0]["refused"] is None
    assert stranger.json("run", "claude", "1", "--model", "dime")["dollars"] == 0.1


def test_a_login_costs_no_dollars_so_no_budget_holds_for_it(host, peer, model):
    login = host.home / ".claude" / ".credentials.json"
    login.parent.mkdir()
    login.write_text('{"claudeAiOauth": {"accessToken": "made-up-login-token"}}')
    share_stub(host, 'finish(usage={"input_tokens": 7, "output_tokens": 3})', login=True)
    assert "login" in host.cli("limit", "--dollars-per-day", "0.10").stderr
    call(peer).ok()
    result = peer.run("Go.", agent="claude", model="dime")
    assert (result["status"], result["dollars"], spent(host)) == ("succeeded", None, 0.1)


def test_an_unseen_agent_must_name_its_model_and_is_charged_by_its_own_report(host, peer, model):
    share_stub(host, 'finish(usage={"inputTokens": 100, "outputTokens": 20})', agent="cursor")
    assert "can't be seen" in host.cli("limit", "--dollars-per-day", "0.05").stderr
    assert "--model" in peer.post_run("Go.", agent="cursor").refused(403, "unpriced")
    result = peer.run("Go.", agent="cursor", model="dime")
    assert (result["dollars"], result["estimated"]) == (0.1, True)
    peer.post_run("Go.", agent="cursor", model="dime").refused(429, "quota")


def test_the_report_keeps_a_revoked_peer_apart_and_names_stay_text_in_csv(host, model):
    names = ["=1+2", "007", "Sept2", "true", 'a,"b"', "maya"]
    for name in names:
        call(host.invite(name)).ok()
    host.cli("revoke", "maya")
    call(host.invite("maya")).ok()
    rows = list(csv.DictReader(host.cli("usage", "--csv").stdout.splitlines()))
    assert [row["peer"] for row in rows] == "'007 '=1+2 'Sept2 a,\"b\" maya maya 'true".split()
    assert [row["revoked"] for row in rows[4:6]] == ["true", "false"]
    assert {row["dollars"] for row in rows} == {"0.1"}
    assert "maya (revoked)" in host.cli("usage").stdout
    assert [p["today"]["dollars"] for p in host.cli_json("peers")["peers"]] == [0.1] * 6

    earlier = datetime.date.today() - datetime.timedelta(40)
    change_database(host, f"UPDATE usage SET day = '{earlier}' WHERE peer = '007'")
    assert [spent(host, "--since", since) for since in ("30d", "6w", "all")] == [0.6, 0.7, 0.7]
    assert spent(host, "--peer", "MAYA") == 0.2
    assert "no peer" in host.cli("usage", "--peer", "may", check=False).stderr


def test_prometheus_gets_the_same_figures_with_a_bounded_number_of_models(host, peer, model):
    host.stop()
    host.start(admin=ANY_PORT)
    for name in ["dime", *(f"model-{i}" for i in range(60))]:
        call(peer, name).ok()
    host.cli("limit", "--dollars-per-day", "2.5")
    token = host.cli_json("settings", "--metrics")["token"]
    lines = Admin(host).request("GET", "/metrics", headers=bearer(token)).body.decode().split("\n")
    assert {
        'guestroom_dollars_total{peer="guest"} 0.1',
        'guestroom_unpriced_tokens_total{peer="guest"} 7200',
        'guestroom_model_dollars_total{peer="guest",share="anthropic",model="dime"} 0.1',
        'guestroom_model_input_tokens_total{peer="guest",share="anthropic",model="(other)"} 1100',
        'guestroom_budget_dollars{peer="guest",period="day"} 2.5',
        'guestroom_host_spent_dollars{period="month"} 0.1',
    } <= set(lines)
