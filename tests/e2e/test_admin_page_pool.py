"""The settings page of a host that is in a pool."""

import pytest

from support.admin import sharing_shell
from support.pool import at

pytest_plugins = ["support.page_fixtures"]
pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def host(make_host, database):
    return sharing_shell(make_host, env=database.env)


def test_the_hosts_are_listed_and_a_run_on_another_can_be_stopped(page, peer, make_host, database):
    other = make_host(env=database.env).start()
    run = at(other, peer).start("sleep 600")
    row = page.locator("#hosts tr").filter(hasText=other.url.removeprefix("https://"))
    for words in ("1 of 4", "Ready", "Kernel"):
        row.shows(words)
    page.button("Stop the run of guest").click()
    assert peer.await_result(run)["status"] == "cancelled"
    other.stop()
    row.shows("Stopped")
