"""Nothing that is typed or clicked on the settings page is dropped or misread silently."""

import threading

import pytest

from support.model import HOST_KEY, Model
from support.stubs import share_stub
from support.waiting import wait_until

pytest_plugins = ["support.page_fixtures"]
pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def host(page_host):
    return page_host


def limits(host, *arguments):
    return host.cli_json("limit", *arguments)


def share_named(host, name):
    return next((each for each in host.cli_json("share")["shares"] if each["name"] == name), None)


def has_focus_in(page, selector):
    return page.evaluate(f"document.activeElement.closest('{selector}') !== null")


def test_a_bare_number_is_asked_about_and_an_amount_is_read_back(page, host, peer):
    run = peer.run("true")["id"]
    page.button("Quotas and limits").click()
    page.getByText("More limits").click()
    keep, memory = page.field("Keep for"), page.field("Memory")
    keep.fill("7")
    keep.press("Enter")
    keep.await_state("invalid", "true")
    keep.remarks().shows("7 of what?")
    assert limits(host)["keep_seconds"] == 86400
    keep.remarks().button("7 days").click()
    keep.remarks().shows("Read as 7 days")
    memory.fill("8")
    page.button("8 GB").click()
    memory.remarks().shows("Read as 8 GB")
    page.button("Save").click()
    page.await_no_dialog()
    assert (limits(host)["keep_seconds"], limits(host)["memory_bytes"]) == (7 * 86400, 8 << 30)
    peer.get(f"/v1/runs/{run}").ok()

    box = page.field("Time limit for a run")
    for typed, question in (("30", "30 of what?"), ("0", "nothing or no limit")):
        box.fill(typed)
        box.press("Enter")
        box.await_state("invalid", "true")
        box.remarks().shows(question)
        assert host.cli_json("policy")["timeout"] == 900
    page.button("unlimited").click()
    box.remarks().shows("Read as unlimited. It holds once you choose Set.")
    page.button("Set").click()
    wait_until(lambda: host.cli_json("policy")["timeout"] == 0)


def click_twice_slowly(page, button, moved):
    """The second half of the double click comes when the next row has taken the first's place.

    Firefox counts real clicks by the clock, so that half is an event with the count set.
    """
    button.hover()
    box = button.boundingBox()
    button.click()
    moved.waitFor()
    page.locator("body:not([aria-busy])").waitFor()
    middle = f"{box['x'] + box['width'] / 2}, {box['y'] + box['height'] / 2}"
    click = "new MouseEvent('click', { detail: 2, bubbles: true })"
    page.evaluate(f"document.elementFromPoint({middle}).closest('button').dispatchEvent({click})")
    page.locator("body:not([aria-busy])").waitFor()


def test_a_double_click_hits_one_row(page, host, peer):
    host.cli("policy", "--allow-host", "a.test,a.tesd,a.tesb")
    moved = page.locator(".hosts li:first-child[data-key='a.tesd']")
    click_twice_slowly(page, page.button("Stop allowing a.test"), moved)
    assert host.cli_json("policy")["allowed_hosts"] == ["a.tesd", "a.tesb"]
    page.button("Stop allowing a.tesd").click()
    wait_until(lambda: host.cli_json("policy")["allowed_hosts"] == ["a.tesb"])

    first, second = peer.start("sleep 100"), peer.start("sleep 100")
    page.locator("tr[data-status=running]").nth(1).waitFor()
    moved = page.locator(f"tr[data-key='{second}'] + tr[data-key='{first}']")
    click_twice_slowly(page, page.button("Stop the run of guest").first(), moved)
    assert peer.get(f"/v1/runs/{second}").ok()["status"] == "running"
    assert host.cli("log").stdout.count("stopped run") == 1


def test_a_request_that_is_under_way_cannot_seem_to_be_cancelled(page, browser, host):
    def submit_and_try_to_cancel(verb):
        released = threading.Event()
        browser.link.passes = lambda data, _: not data.startswith(b"POST") or released.wait(60)
        page.button(verb).click()
        page.button("Cancel").await_state("disabled", "true")
        page.button("Cancel").click(force=True)
        page.button("Close").click(force=True)
        for _ in range(3):
            page.keyboard.press("Escape")
        assert page.locator("dialog[open]").count() == 1
        released.set()

    page.switch("Share OpenAI").click()
    page.field("API key").fill(HOST_KEY)
    page.button("Cancel").click()
    page.await_no_dialog()
    assert share_named(host, "openai") is None
    page.switch("Share OpenAI").click()
    page.field("API key").fill(HOST_KEY)
    submit_and_try_to_cancel("Share")
    page.shows("Sharing “openai”")

    page.button("Invite a peer").click()
    page.field("Name").fill("laptop")
    submit_and_try_to_cancel("Create the invite")
    page.shows("guestroom join")


def test_all_of_a_peer_s_dialog_holds_on_save_and_none_of_it_before(page, host):
    def fill_in():
        page.button("Manage guest").click()
        dialog = page.dialog("guest")
        dialog.field("Time limit for a run").fill("3 min")
        dialog.button("Hardened").click()
        dialog.getByText("Single controls").click()
        dialog.switch("Network").await_state("checked", "false")
        dialog.field("Allowed hosts").fill("a.test, b.test")
        dialog.field("Runs per day").fill("5")

    fill_in()
    page.keyboard.press("Escape")
    page.button("Discard").click()
    page.await_no_dialog()
    assert host.cli_json("policy", "--peer", "guest")["overrides"] == {}

    fill_in()
    page.field("Tokens per day").fill("lots")
    page.button("Save").click()
    page.field("Tokens per day").await_state("invalid", "true")
    assert host.cli_json("policy", "--peer", "guest")["overrides"] == {}
    page.field("Tokens per day").fill("")
    page.button("Save").click()
    page.await_no_dialog()
    policy = host.cli_json("policy", "--peer", "guest")
    assert (policy["preset"], policy["timeout"]) == ("hardened", 180)
    assert policy["allowed_hosts"] == ["a.test", "b.test"]
    assert limits(host, "--peer", "guest")["runs_per_day"] == 5


def test_a_saved_key_goes_to_a_new_address_only_when_that_is_confirmed(page, host):
    with Model() as model:
        model.share(host, "openai")
        page.button("Edit OpenAI").click()
        page.getByText("Advanced").click()
        page.field("Base URL").fill(f"{model.url}/other")
        page.button("Save").click()
        question = page.dialog("Before you share it")
        question.shows(f"saved for {model.url}/v1 will be sent to {model.url}/other")
        question.button("Cancel").click()
        assert share_named(host, "openai")["base_url"] == f"{model.url}/v1"
        page.button("Save").click()
        page.button("Share anyway").click()
        page.await_no_dialog()
        assert share_named(host, "openai")["base_url"] == f"{model.url}/other"


def test_a_model_that_is_off_stays_off_and_its_list_takes_semicolons(page, host):
    host.cli("share", "openai", "--key-file", host.key_file(HOST_KEY))
    switch = page.switch("Share OpenAI")
    switch.await_state("checked", "true")
    switch.click()
    switch.await_state("checked", "false")
    page.button("Edit OpenAI").click()
    page.field("Models").fill("a; b")
    page.button("Save").click()
    page.shows("stays off")
    share = share_named(host, "openai")
    assert (share["enabled"], share["models"]) == (False, ["a", "b"])


def test_removing_a_provider_names_who_still_has_its_key(page, host):
    share_stub(host)
    host.cli("share", "anthropic", "--key-file", host.folder / "key.txt")
    page.button("Edit Anthropic").click()
    page.button("Remove…").click()
    page.dialog("Remove Anthropic?").shows("The same key is still used by Claude Code")
    page.button("Remove").click()
    page.await_no_dialog()
    assert share_named(host, "anthropic") is None


def test_a_refused_limit_is_explained_at_its_own_field(page, host):
    page.button("Manage guest").click()
    more = page.getByText("More limits")
    more.click()
    size, at_once = page.field("Project size"), page.field("Runs at once")
    size.fill("huge")
    more.click()
    page.button("Save").click()
    size.await_state("invalid", "true")
    size.remarks().shows('"huge" is not a size')
    wait_until(lambda: page.evaluate("document.activeElement.name") == "unpacked_bytes")
    assert "unpacked_bytes" not in page.dialog("guest").innerText()

    size.fill("")
    at_once.fill("9")
    page.button("Save").click()
    at_once.await_state("invalid", "true")
    at_once.remarks().shows("All peers together get 4 at once")
    at_once.fill("3")
    page.button("Save").click()
    page.await_no_dialog()
    assert limits(host, "--peer", "guest")["runs_at_once"] == 3


def test_the_focus_stays_near_what_was_removed_by_keyboard(page, host):
    host.cli("policy", "--allow-host", "a.test,b.test")
    for name in ("Manage guest", "Revoke…", "Revoke"):
        page.button(name).press("Enter")
    page.await_no_dialog()
    wait_until(lambda: has_focus_in(page, "#peers"))

    page.button("Stop allowing a.test").press("Enter")
    page.button("Stop allowing a.test").waitFor(state="detached")
    assert has_focus_in(page, ".hosts") and not has_focus_in(page, "button")
