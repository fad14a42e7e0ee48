"""Fixtures for the tests of the settings page, which load them through `pytest_plugins`.

Each test runs in Chromium, and among the long tests in Firefox too.
"""

import shutil

import pytest

from support.admin import sharing_shell
from support.browser import Browser


@pytest.fixture(
    scope="session", params=["chromium", pytest.param("firefox", marks=pytest.mark.long)]
)
def browser(request, tmp_path_factory):
    browser = Browser(request.param, tmp_path_factory.mktemp("browser"))
    yield browser
    browser.close()


@pytest.fixture
def bubblewrap(tmp_path):
    """The host's only way to bubblewrap, which a test may take away."""
    link = tmp_path / "bwrap"
    link.symlink_to(shutil.which("bwrap"))
    return link


@pytest.fixture
def page_host(make_host, bubblewrap):
    return sharing_shell(make_host, env={"GUESTROOM_BWRAP": str(bubblewrap)})


@pytest.fixture
def page(browser, host, peer):
    """Every test also shows that the page throws nothing, and asks no other address."""
    yield browser.open(host)
    browser.leave()
    assert browser.faults() == []
    assert [url for url in browser.requests() if not url.startswith(browser.origin)] == []
