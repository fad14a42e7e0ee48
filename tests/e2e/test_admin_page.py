"""The settings page in a real browser, each change checked by its effect on a peer."""

import json

import pytest

from support.model import HOST_KEY, Model
from support.trees import write_tree
from support.waiting import wait_until

pytest_plugins = ["support.page_fixtures"]
pytestmark = [pytest.mark.browser, pytest.mark.slow]

CHAT = {"model": "small", "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def host(page_host):
    return page_host


def test_a_toolchain_is_offered_lent_and_taken_back(page, host, peer):
    folder = write_tree(host.home / "miniforge3", {"conda-meta/history": "", "lib/x": "lent"})
    switch = page.switch(f"Lend {folder}")
    switch.click()
    switch.await_state("checked", "true")
    assert peer.run("cat $CONDA_PREFIX/lib/x")["answer"] == "lent"
    switch.click()
    switch.await_state("checked", "false")
    assert host.cli_json("policy")["tools"] == []

    page.field("Another folder").fill(str(host.home))
    page.button("Lend").click()
    page.shows("holds the home folder")


def test_a_preset_and_a_toggle_hold_for_the_next_run(page, peer):
    assert peer.run("touch new")["changes"]
    page.preset("Read-only").click()
    page.preset("Read-only").await_state("pressed", "true")
    peer.post_run("touch new").refused(403, "policy")

    page.switch("Shell").click()
    page.getByLabel("Summary").shows("Custom")
    result = peer.run("touch new")
    assert result["changes"] == [] and result["status"] == "failed"
    assert "Kernel" in page.locator("#policy [data-key=edits]").innerText()


def test_dropping_the_jail_is_asked_about_first(page, peer):
    page.preset("Trusted").click()
    page.keyboard.press("Enter")
    page.await_no_dialog()
    assert peer.run("true")["isolation"]["level"] == "kernel"

    page.preset("Trusted").click()
    page.button("Drop the jail").click()
    page.shows("Soft jail only")
    assert peer.run("true")["isolation"]["level"] == "soft"


def test_the_master_switch_works_by_keyboard_and_follows_the_command_line(page, host, peer):
    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    page.shows("Sharing is off")
    peer.post_run("true").refused(503, "sharing_off")
    assert host.cli_json("status")["sharing"] is False

    host.cli("share", "on")
    page.shows("Sharing is on")
    assert page.evaluate("document.activeElement.ariaLabel") == "Sharing"
    assert peer.run("true")["status"] == "succeeded"


def test_a_copied_invite_works_until_it_is_revoked(page, make_host):
    page.button("Invite a peer").click()
    page.field("Name").fill("laptop")
    page.keyboard.press("Enter")
    page.button("Copy").click()
    page.shows("Copied")
    program, *arguments = page.evaluate("navigator.clipboard.readText()").split()
    page.button("Done").click()

    laptop = make_host()
    assert program == "guestroom"
    laptop.cli(*arguments)
    assert "shell" in laptop.cli("models").stdout
    page.locator("#peers li").filter(hasText="laptop").shows("Seen just now")

    page.button("Manage laptop").click()
    page.button("Revoke…").click()
    page.button("Revoke").click()
    page.button("Manage laptop").waitFor(state="detached")
    refused = laptop.cli("models", check=False)
    assert "revoked" in refused.stdout + refused.stderr


def test_the_indicator_follows_bubblewrap_without_a_reload(page, peer, bubblewrap):
    indicator = page.locator("#indicator")
    indicator.shows("Kernel-enforced")
    assert peer.run("true")["isolation"]["mechanism"] == "bubblewrap"

    away = bubblewrap.rename(bubblewrap.with_name("away"))
    indicator.shows("runs are refused")
    indicator.shows("bubblewrap is not installed")
    indicator.shows("sudo apt install bubblewrap")
    peer.post_run("true").refused(503, "no_jail")

    page.button("Allow the soft jail…").click()
    page.button("Allow the soft jail").click()
    indicator.shows("Soft jail only")
    assert peer.run("true")["isolation"]["level"] == "soft"
    assert "Nobody" in page.locator("#policy [data-key=jail]").innerText()

    away.rename(bubblewrap)
    indicator.shows("Kernel-enforced")
    assert peer.run("true")["isolation"]["level"] == "kernel"


def test_a_report_from_windows_brings_the_three_recommendations(page, browser):
    browser.root.alterIsolation({"platform": "windows", "level": "soft"})
    for advice in ("Share API keys", "Use Hardened or Read-only", "Move to WSL2"):
        page.locator("#indicator").shows(advice)


def test_a_peer_s_own_policy_and_quota_hold_and_the_indicator_names_the_exception(page, host, peer):
    other = host.invite("ci")
    page.button(f"Manage {peer.name}").click()
    page.button("Trusted").click()
    page.button("Drop the jail").click()
    page.button("Trusted").await_state("pressed", "true")
    page.field("Runs per day").fill("1")
    page.button("Save").click()
    page.await_no_dialog()

    page.locator("#indicator[data-tone=warn]").shows(f"the agents of {peer.name} can reach")
    assert peer.run("true")["isolation"]["level"] == "soft"
    peer.post_run("true").refused(429, "quota")
    assert [other.run("true")["isolation"]["level"] for _ in range(2)] == ["kernel"] * 2


def test_a_key_is_entered_once_lent_paused_and_forgotten(page, peer):
    def chat(model="small"):
        path = "/v1/providers/openai/chat/completions"
        return peer.request("POST", path, {**CHAT, "model": model})

    with Model() as model:
        page.switch("Share OpenAI").click()
        page.button("Share").click()
        page.getByLabel("API key").remarks().shows("needs an API key; paste one")
        page.field("API key").fill(HOST_KEY)
        page.field("Models").fill("small")
        page.getByText("Advanced").click()
        page.field("Base URL").fill(f"{model.url}/v1")
        page.button("Share").click()
        page.shows("Key saved")
        chat().ok()
        assert chat("large").status == 403
        page.getByRole("img", name="120 tokens in 14 days").waitFor()

        for state, status in (("false", 403), ("true", 200)):
            page.switch("Share OpenAI").click()
            page.switch("Share OpenAI").await_state("checked", state)
            assert chat().status == status

        page.button("Edit OpenAI").click()
        assert page.field("API key").inputValue() == "" and HOST_KEY not in page.content()
        page.button("Remove…").click()
        page.button("Remove").click()
        page.button("Set up OpenAI").waitFor()
        assert chat().status == 403


def test_a_login_is_lent_only_after_its_terms_and_is_shown_as_exposed(page, host, peer):
    login = json.dumps({"claudeAiOauth": {"accessToken": "made-up-access-token"}})
    stand_in = ".local/bin/claude"
    write_tree(host.home, {".claude/.credentials.json": login, stand_in: "#!/bin/sh\necho 1.0\n"})
    (host.home / stand_in).chmod(0o755)
    page.locator("[data-key=claude]").shows("Found on this machine")

    page.switch("Share Claude Code").click()
    page.switch("Lend my login instead of a key").click()
    page.getByText("Advanced").click()
    page.field("Program").fill(str(host.home / stand_in))
    page.button("Share").click()
    page.button("I accept").click()
    page.dialog("Before you share it").shows("will be exposed")
    assert [agent["name"] for agent in peer.get("/v1/host").ok()["agents"]] == ["shell"]

    page.button("Share anyway").click()
    page.locator("#indicator").shows("enters the jail of Claude Code")
    assert peer.run("Hi", agent="claude")["isolation"]["credentials"] == "exposed"


def test_a_provider_of_one_s_own_is_added(page, peer):
    with Model() as model:
        page.button("Add a provider").click()
        for label, text in (("Name", "local"), ("Base URL", f"{model.url}/v1")):
            page.field(label).fill(text)
        page.field("API key").fill(HOST_KEY)
        page.button("Share").click()
        page.switch("Share local").await_state("checked", "true")
        peer.request("POST", "/v1/providers/local/chat/completions", CHAT).ok()


def test_a_live_run_shows_what_was_blocked_and_can_be_stopped(page, peer):
    with Model() as model:
        run = peer.start(f"curl -s --noproxy '' -x $HTTP_PROXY {model.url}; sleep 100")
        row = page.locator("#runs tr[data-status=running]")
        for text in (model.url.removeprefix("http://"), peer.name, "shell", "Kernel"):
            row.shows(text)
    page.button(f"Stop the run of {peer.name}").click()
    result = peer.await_result(run)
    assert result["status"] == "cancelled" and "operator" in result["error"]
    page.locator("#runs").shows("Stopped")


def test_the_sandbox_test_tells_a_jail_from_none(page, host):
    for preset, outcome, conclusion in (
        ("balanced", "Could not", "The sandbox held"),
        ("trusted", "Could", "The script got out"),
    ):
        host.cli("policy", preset)
        page.button("Test my sandbox").click()
        page.shows(conclusion)
        attempt = page.locator(".attempts li").filter(hasText="Read a file in your home")
        assert attempt.locator(".badge").innerText() == outcome
        page.button("Done").click()


def test_an_update_leaves_typing_alone_and_a_refusal_keeps_it(page, host):
    hosts, limit = page.field("Allowed hosts"), page.field("Time limit for a run")
    hosts.pressSequentially("docs.")
    host.cli("policy", "hardened", "--allow-host", "first.test")
    page.shows("first.test")
    page.keyboard.type("test\n")
    page.button("Stop allowing docs.test").waitFor()
    assert limit.inputValue() == "10 min"

    limit.fill("soon")
    limit.press("Enter")
    limit.remarks().shows("soon")
    assert limit.inputValue() == "soon"
    limit.fill("20 min")
    limit.press("Enter")
    wait_until(lambda: host.cli_json("status")["policy"]["timeout"] == 1200)
    assert host.cli_json("status")["policy"]["allowed_hosts"] == ["first.test", "docs.test"]


def test_a_name_that_looks_like_markup_stays_text_and_fits_a_phone(page, host):
    name = "<img src=x onerror=alert(1)><b>" + "W" * 29 + "</b>"
    host.invite(name).run("true")
    page.setViewportSize({"width": 340, "height": 700})
    for part in (".facts", "#peers", "#runs"):
        page.locator(part).shows(name)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.button(f"Manage {name}").click()
    page.dialog(name).shows(name)
    assert page.locator("main img, dialog img, b").count() == 0


def test_the_link_leaves_no_secret_in_the_address_bar_or_a_cookie(page, browser, host):
    assert page.url().endswith("/") and browser.root.context.cookies() == []
    page.reload()
    page.button("Sign out").click()
    page.shows("guestroom settings")

    link = browser.sign_in_link(host)
    page.goto(link)
    page.button("Sign out").click()
    page.shows("guestroom settings")
    page.goto(link)
    page.shows("used already")
    assert page.getByText("Share Models").count() == 0


def test_a_page_that_cannot_reach_its_server_says_so_and_recovers(page, browser):
    browser.link.passes = lambda data, upward: browser.link.cut()
    page.shows("The server is not answering")
    assert page.locator("main[inert]").count() == 1
    browser.link.passes = None
    page.locator("main:not([inert])").waitFor()
