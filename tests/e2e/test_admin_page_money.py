"""Spending, budgets, prices, peers' terms, runs' details and the log, on the settings page."""

import pytest

from support.model import Model
from support.stubs import ask, share_stub
from support.waiting import wait_until

pytest_plugins = ["support.page_fixtures"]
pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def host(page_host):
    return page_host


@pytest.fixture
def model(host):
    """Each call is 100 tokens in and 20 out, so one to `dear` costs $1.20."""
    host.cli("price", "dear", "--input", "10000", "--output", "10000")
    with Model() as model:
        yield model.share(host, "openai")


def chat(peer, model):
    call = {"model": model, "messages": [{"role": "user", "content": "Hi"}]}
    return peer.request("POST", "/v1/providers/openai/chat/completions", call)


def test_spending_is_shown_by_peer_and_model_and_an_unpriced_model_gets_a_price(
    page, host, peer, model
):
    other = host.invite("ci")
    for caller, name in ((peer, "dear"), (other, "dear"), (other, "home-made")):
        chat(caller, name).ok()
    page.getByRole("img", name="$2.40 + in 30 days, by day").waitFor()
    page.locator(".legend li").filter(hasText="ci").shows("$1.20 +")
    page.shows("Leaves out 120 tokens that had no price")
    page.button("By model").click()
    page.locator(".legend li").filter(hasText="dear").shows("$2.40")
    page.locator(".legend li").filter(hasText="home-made").shows("Unpriced")
    page.button("Exact figures").click()
    total = page.dialog("Exact figures").locator("tr").last().innerText()
    assert total.split() == ["Total", "300", "0", "60", "0", "120", "$2.40", "+"]
    page.keyboard.press("Escape")

    page.shows("No price is known for home-made")
    page.button("Price home-made").click()
    page.field("Input").fill("1,50")
    page.field("Input").remarks().shows("Read as $1.50")
    page.field("Output").fill("0")
    page.button("Save").click()
    page.button("Price home-made").waitFor(state="detached")
    chat(peer, "home-made").ok()
    assert host.cli_json("usage")["dollars"] == pytest.approx(2.40 + 100 * 1.5e-6)

    page.button("Prices").click()
    page.getByLabel("Find a model").fill("home")
    page.button("Edit the price of home-made").click()
    page.button("Remove").click()
    page.dialog("Prices").shows("No price is known for home-made")


def test_a_budget_is_taken_as_people_type_it_and_its_bar_fills(page, host, peer, model):
    page.button("Set budgets").click()
    month = page.field("Dollars per month, in all")
    month.fill("1,500")
    month.press("Enter")
    month.await_state("invalid", "true")
    page.button("$1500").click()
    month.remarks().shows("Read as $1,500.00")
    page.field("Dollars per day").fill("1,50 USD")
    page.button("Save").click()

    chat(peer, "dear").ok()
    bar = page.getByRole("meter", name="guest, today")
    bar.await_state("valuetext", "$1.20 of $1.50")
    assert bar.getAttribute("data-tone") == "warn"
    page.getByRole("meter", name="All peers, this month").await_state(
        "valuetext", "$1.20 of $1,500.00"
    )
    page.button("Manage guest").click()
    page.field("Dollars per day").fill("$1")
    page.button("Save").click()
    page.shows("Used up")
    assert chat(peer, "dear").status == 429


def test_a_peer_s_shares_models_and_expiry_are_set_and_outlast_a_new_invite(
    page, make_host, peer, model
):
    page.button("Edit OpenAI").waitFor()
    page.button("Manage guest").click()
    page.switch("Everything that you share, now or later").click()
    page.switch("May use Shell").click()
    page.switch("May use Shell").await_state("checked", "false")
    page.switch("May use OpenAI").click()
    page.getByRole("alert").shows("at least one share")
    page.button("Hardened").click()
    page.button("Hardened").await_state("pressed", "true")
    page.button("As everyone").click()
    page.field("Models").fill("dear")
    page.field("Access ends").fill("50 h")
    page.button("Save").click()
    for term in ("Ends in 2 days", "Only openai and dear"):
        page.locator("#peers").shows(term)
    assert (peer.post_run("true").status, chat(peer, "other").status) == (403, 403)
    chat(peer, "dear").ok()

    page.button("Manage guest").click()
    page.button("New invite…").click()
    page.button("Replace the invite").click()
    laptop = make_host()
    invite = page.locator("#invite").innerText().split()[-1]
    page.dialog("Invite for guest").shows("Their access ends on")
    peer.get("/v1/host").refused(401, "unauthorized")
    laptop.cli("join", invite)
    listed = laptop.cli("models").stdout
    assert "openai" in listed and "shell" not in listed


def test_a_run_s_details_show_its_commands_and_files_but_not_its_prompt(page, host, peer):
    share_stub(host)
    program = """
        call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "make all"}}
        emit(type="assistant", message={"content": [call]})
        Path("made.txt").write_text("private-words")
        finish("private-words")
    """
    ask(peer, program)
    page.button("Details of the run of guest").click()
    details = page.dialog("Run of guest")
    for text in ("make all", "made.txt", "Balanced, in a kernel jail", "Network on: Gateway"):
        details.shows(text)
    assert "private-words" not in page.content()
    page.button("Done").click()

    run = peer.start("sleep 100")
    page.locator(f"tr[data-key='{run}']").button("Details of the run of guest").click()
    page.button("Stop the run").click()
    details.shows("operator stopped")


def test_the_log_is_paged_filtered_and_live(page, host):
    for number in range(1, 26):
        host.cli("limit", "--depth", number)
    page.button("Log").click()
    log = page.dialog("Log")
    log.locator("li").first().shows("depth 25")
    log.button("Older").click()
    log.shows("signed in to the settings page")
    log.getByLabel("Peer").selectOption("guest")
    wait_until(lambda: log.locator("li").count() == 1)
    log.shows("invited")
    host.cli("policy", "hardened", "--peer", "guest")
    log.shows("preset hardened")
