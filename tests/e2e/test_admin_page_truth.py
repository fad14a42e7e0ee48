"""The settings page says only what is so."""

import json

import pytest

from support.admin import Admin, bearer
from support.model import Model
from support.stubs import PRELUDE, write_program
from support.waiting import wait_until

pytest_plugins = ["support.page_fixtures"]
pytestmark = [pytest.mark.browser, pytest.mark.slow]

CHAT = {"model": "gpt-5", "messages": [{"role": "user", "content": "Hi"}]}
CALLING_AGENT = """
import urllib.request
url, key = os.environ["ANTHROPIC_BASE_URL"], os.environ["ANTHROPIC_API_KEY"]
call = urllib.request.Request(f"{url}/v1/messages", open("call", "rb").read(), {"x-api-key": key})
urllib.request.urlopen(call)
"""


@pytest.fixture
def host(page_host):
    return page_host


def test_every_run_and_refusal_is_listed_with_its_reason(page, host, peer):
    long_run = peer.start("sleep 100")
    failed = peer.run("exit 3")
    for _ in range(9):
        peer.run("true")
    for _ in range(3):
        refusal = peer.post_run("true", agent="codex").refused(403, "not_shared")
    page.locator(f"tr[data-key='{long_run}']").button("Stop the run of guest").click()
    page.locator(f"tr[data-key='{long_run}'][data-status=cancelled]").shows("operator stopped")
    refused = page.locator("tr[data-status=refused]")
    refused.shows(refusal)
    assert refused.count() == 1

    row = page.locator(f"tr[data-key='{failed['id']}']")
    assert row.count() == 0
    page.button("Older").click()
    row.shows(failed["error"])

    host.cli("limit", "--keep-seconds", "1")
    wait_until(lambda: peer.get(f"/v1/runs/{failed['id']}").status == 404)
    row.button("Details of the run of guest").click()
    page.dialog("Run of guest").shows("no longer kept")
    page.button("Done").click()
    row.shows("Agent failed")


def test_an_estimate_is_marked_and_exact_figures_can_be_seen(page, host, peer):
    program = write_program(host.folder / "claude", PRELUDE + CALLING_AGENT)
    words = [{"role": "user", "content": "word " * 4000}]
    call = json.dumps({"model": "claude-sonnet-4-5", "messages": words})
    with Model({"say": "Hi.", "stall_after": 0}) as model:
        model.share(host, "claude", "--path", program)
        run = peer.start("Go.", {"call": call}, agent="claude")
        wait_until(lambda: model.calls)
        page.button("Stop the run of guest").click()
        tokens = peer.await_result(run)["usage"]["input_tokens"]
    assert tokens > 1000
    page.locator("#runs [data-column=Tokens]").shows(f"≈ {tokens:,}")
    page.locator("#runs [data-column=Cost]").shows("≈ $0.0")
    page.locator("#peers .today").shows("≈")
    page.locator("#spending").shows("Partly estimated")
    page.button("Details of the run of guest").click()
    page.dialog("Run of guest").shows(f"{tokens:,} input")
    page.dialog("Run of guest").shows("Estimated")


def test_a_name_that_is_invited_again_is_another_peer(page, host, peer):
    host.cli("policy", "readonly", "--peer", "guest")
    host.cli("limit", "--peer", "guest", "--tokens-per-day", "1000")
    with Model() as model:
        model.share(host, "openai")
        peer.request("POST", "/v1/providers/openai/chat/completions", CHAT).ok()
    page.getByRole("img", name="120 tokens in 14 days").waitFor()
    page.button("Manage guest").click()
    page.button("Revoke…").click()
    page.dialog("Revoke guest?").shows("settings are forgotten (policy and tokens per day)")
    page.button("Revoke").click()
    page.await_no_dialog()

    page.button("Invite a peer").click()
    page.shows("the Balanced policy, and no budget")
    page.field("Name").fill("guest")
    page.keyboard.press("Enter")
    page.dialog("Invite for guest").shows("was revoked")
    page.button("Done").click()
    page.getByRole("img", name="0 tokens in 14 days", exact=True).waitFor()
    page.locator(".legend").shows("guest (revoked)")


def test_the_sandbox_test_says_what_an_agent_can_reach_and_why(page, host):
    gateway = page.locator(".attempts li").filter(hasText="through the gateway")
    for name in ("localhost", "127.0.0.1"):
        host.cli("policy", "--reset", "hardened", "--allow-host", name)
        page.button("Test my sandbox").click()
        gateway.shows(f"The policy allows {name}.")
        assert gateway.locator(".badge").innerText() == "Could"
        told = page.dialog("Sandbox test").innerText()
        assert "under Hardened" in told and "The jail held" in told and "kernel jail" not in told
        page.button("Done").click()


def test_a_run_that_keeps_a_looser_policy_is_pointed_out_and_can_be_stopped(page, host, peer):
    run = peer.start("echo up; sleep 100")
    peer.await_text(run, "up")
    assert "older policy" not in host.cli("policy", "--allow-host", "looser.test").stdout
    page.shows("looser.test")
    assert page.locator(".older-policy").count() == 0

    page.switch("Network").click()
    page.getByRole("alert").shows("began under the older policy, and still has the network")
    told = " ".join(host.cli("policy", "--timeout", "1m").stdout.split())
    assert "still has the network, a time limit of 15 min" in told
    assert f"guestroom stop {run}" in told
    page.button("Stop it").click()
    assert peer.await_result(run)["status"] == "cancelled"
    page.locator(".older-policy").waitFor(state="detached")


def test_the_cards_show_the_real_time_limit_and_a_click_keeps_it(page, host):
    page.preset("Hardened").shows("Up to 10 min")
    page.field("Time limit for a run").fill("3 s")
    page.button("Set").click()
    for title, preset in (("Balanced", "balanced"), ("Hardened", "hardened")):
        page.preset(title).shows("Up to 3 s")
        page.preset(title).click()
        page.preset(title).await_state("pressed", "true")
        policy = host.cli_json("policy")
        assert (policy["preset"], policy["timeout"]) == (preset, 3)


def test_headlines_and_labels_hold_for_every_peer(page, host, peer, bubblewrap):
    indicator, edits = page.locator("#indicator"), page.locator("#policy [data-key=edits]")
    host.cli("policy", "trusted")
    host.cli("policy", "balanced", "--peer", "guest")
    indicator.shows("Soft jail, but not for everyone")
    edits.shows("Nobody, if off")
    page.switch("Edits").click()
    edits.getByText("Nobody", exact=True).waitFor()

    host.cli("policy", "balanced")
    host.cli("policy", "trusted", "--peer", "guest")
    bubblewrap.unlink()
    indicator.shows("runs are refused, but not for everyone")
    indicator.shows("the agents of guest can reach")
    assert "No agent starts" not in indicator.innerText()
    assert peer.run("true")["status"] == "succeeded"


def test_signing_out_ends_every_session_that_this_browser_had(page, browser, host):
    def token():
        return page.evaluate("localStorage.getItem('guestroom-session')")

    other, first = Admin(host), token()
    other.view(bearer(first)).ok()
    page.goto(browser.sign_in_link(host))
    wait_until(lambda: token() not in (first, None))
    second = token()
    page.button("Sign out").click()
    page.shows("guestroom settings")
    for ended in (first, second):
        other.view(bearer(ended)).refused(401, "unauthorized")
    other.view().ok()
