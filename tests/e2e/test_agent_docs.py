"""The agents' pages say what the program does."""

import json
import re

import pytest

from support.host import ROOT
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


def test_the_example_of_adding_an_agent_works(host, peer):
    page = (ROOT / "docs/adding-an-agent.md").read_text()
    write_tree(host.state, {"agents/acme.json": re.search(r"```json\n(.*?)```", page, re.S)[1]})
    echo = "import json, sys; print(json.dumps([*sys.argv, sys.stdin.read()]))"
    write_program(host.home / ".local/bin/acme", f"#!/usr/bin/env python3\n{echo}")
    host.cli("share", "acme", "--key-file", host.key_file(KEY))
    result = ask(peer, "Hello", agent="acme", model="m-1", policy={"shell": False})
    given = json.loads(result["answer"])[1:]
    assert given == ["run", "--yes", "--tools", "read,edit", "--model", "m-1", "Hello"]
