"""The agents' pages say what the program does."""

import json
import re

import pytest

from support.differences import LISTED
from support.host import ROOT
from support.set_up_project import LOADS
from support.stubs import KEY, ask, built_in, write_program
from support.trees import write_tree

AGENTS = sorted(path.stem for path in (ROOT / "agents/descriptor/built_in").glob("*.json"))


def table_row(agent):
    page = (ROOT / "docs/agents.md").read_text()
    row = re.search(rf"^\| `{agent}` \|(.*)\|$", page, re.MULTILINE)[1]
    return [cell.strip() for cell in row.split("|")]


def listing(host, peer, control, jail):
    """The agent as the host lists it, with one control off."""
    host.cli("policy", "balanced", "--jail", jail, f"--{control.replace('_', '-')}", "off")
    (listed,) = peer.get("/v1/host").ok()["agents"]
    return listed


@pytest.mark.parametrize("agent", AGENTS)
def test_the_table_of_agents_is_true(make_host, agent):
    host, descriptor = make_host().start(), built_in(agent)
    peer = host.invite()
    # Any native program that answers --version will do.
    key = ["--key-file", host.key_file(KEY), "--path", "/usr/bin/env"] * ("key" in descriptor)
    host.cli("share", agent, *key)

    def enforcers(control):
        both = [listing(host, peer, control, jail) for jail in ("on", "off")]
        if all(listed["refused"] for listed in both):
            return "refused"
        return " / ".join(x["isolation"]["controls"][control]["enforced"] for x in both)

    next_turn = "resume" if "sessions" in descriptor else "replay" if key else "none"
    assert table_row(agent) == [
        descriptor.get("tested_version", "untested"),
        listing(host, peer, "network", "on")["isolation"]["credentials"],
        f"`~/{descriptor['login']['file']}`" if "login" in descriptor else "none",
        next_turn,
        *map(enforcers, ["network", "web_search", "edits", "shell"]),
    ]


def table(heading):
    """The rows of the table whose heading starts so, with that heading first."""
    page = (ROOT / "docs/agents.md").read_text()
    lines = page[page.index(heading) :].split("\n\n")[0].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "---" not in line]


def name_of(title):
    return title.split()[0].lower()


def test_the_table_of_what_is_loaded_is_what_the_parity_test_expects():
    (_, *titles), *rows = table("| piece |")
    pieces = "instructions nested import rule skill subagent command mcp hook deny".split()
    words = {True: "always", False: "shell on", None: "no"}
    assert list(map(name_of, titles)) == list(LOADS) and len(rows) == len(pieces)
    for piece, (label, *cells) in zip(pieces, rows):
        assert piece in label.lower()
        assert cells == [words[loads.get(piece)] for loads in LOADS.values()]


def test_each_difference_that_the_parity_test_allows_is_listed_with_its_reason():
    _, *rows = table("| agent | difference |")
    allowed = [(agent, name) for agent, names in LISTED.items() for name in names]
    assert [(name_of(title), name) for title, name, reason in rows if reason] == allowed


def test_the_example_of_adding_an_agent_works(host, peer):
    page = (ROOT / "docs/adding-an-agent.md").read_text()
    write_tree(host.state, {"agents/acme.json": re.search(r"```json\n(.*?)```", page, re.S)[1]})
    echo = "import json, sys; print(json.dumps([*sys.argv, sys.stdin.read()]))"
    write_program(host.home / ".local/bin/acme", f"#!/usr/bin/env python3\n{echo}")
    host.cli("share", "acme", "--key-file", host.key_file(KEY))
    result = ask(peer, "Hello", agent="acme", model="m-1", policy={"shell": False})
    given = json.loads(result["answer"])[1:]
    assert given == ["run", "--yes", "--tools", "read,edit", "--model", "m-1", "Hello"]
