"""The settings page on who can reach the host. A way is switched on only with no network."""

import contextlib
import tempfile

import pytest

from support.admin import ANY_PORT
from support.browser import Browser
from support.host import Host
from support.offline import offline

pytest_plugins = ["support.page_fixtures"]
pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def host(page_host):
    return page_host


def test_each_address_says_who_can_reach_it_and_a_bad_tunnel_is_refused(page, host):
    status = host.cli_json("reach")
    [address] = status["addresses"]
    page.locator("#reach").shows(status["advice"].replace("`", ""))
    page.field("Server and port").fill("not a server")
    page.button("Use").click()
    page.field("Server and port").remarks().shows("is not [USER@]SERVER:PORT")
    assert host.cli_json("reach") == status

    page.button("Invite a peer").click()
    page.field("Name").fill("laptop")
    page.keyboard.press("Enter")
    for place in (page.locator("#reach"), page.dialog("Invite for laptop")):
        row = place.locator(".addresses li").filter(hasText=address["url"])
        row.shows(address["how"])
        assert row.locator(".badge").innerText() == "This machine"


@pytest.mark.long
@pytest.mark.parametrize("kind", ["chromium", "firefox"])
@offline
def test_each_way_is_switched_on_and_off_and_a_failure_brings_its_remedy(kind):
    with contextlib.ExitStack() as stack:
        host = Host(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback(host.start(admin=ANY_PORT).stop)
        browser = Browser(kind, host.home)
        stack.callback(browser.close)
        page = browser.open(host)

        page.switch("Router’s port").click()
        page.button("Open the port").click()
        page.field("Server and port").fill("me@127.0.0.1:7443")
        page.switch("SSH tunnel").click()
        for name, title in (("open_port", "Router’s port"), ("via", "SSH tunnel")):
            way = page.locator(f".way[data-key='{title}']")
            way.shows("Failed, trying again")
            way.shows(host.cli_json("reach")[name]["remedy"].replace("`", ""))
            page.switch(title).click()
            page.switch(title).await_state("checked", "false")
            assert host.cli_json("reach")[name]["state"] == "off"

        page.switch("SSH tunnel").click()
        page.switch("SSH tunnel").await_state("checked", "true")
        assert host.cli_json("reach")["via"]["stored"] == "me@127.0.0.1:7443"
        assert browser.faults() == []
