"""What the docs point to exists."""

import re

import pytest

from support.host import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_source_files_that_pages_name_exist():
    named = re.findall(r"`(\w+/[\w/]+\.[ch])`", "".join(page.read_text() for page in PAGES))
    assert len(named) > 30
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_each_promise_names_tests_that_exist():
    promises = (ROOT / "docs/security.md").read_text().split("\n## ")[2]
    rows = [row for row in promises.splitlines() if re.match(r"\| [A-Z`]", row)]
    sources = [*ROOT.glob("tests/e2e/test_*.py"), *ROOT.glob("tests/unit/test_*.c")]
    tests = set(re.findall(r"(?:def |_test\()\s*(\w+)", "".join(p.read_text() for p in sources)))
    assert len(rows) > 20
    for row in rows:
        named = re.findall(r"`(\w+)`", row.split("|")[2])
        assert named and set(named) <= tests, row


def test_every_error_code_of_the_interface_is_listed():
    codes = set(re.findall(r'= {"(\w+)", \d+}', (ROOT / "base/error.c").read_text()))
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text().split("## Errors")[1]))
    assert codes - listed == {"none", "usage", "pin_mismatch"}
