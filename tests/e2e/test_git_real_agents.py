"""Real Claude Code in a project's repository, with the mock model."""

import os
import subprocess

import pytest

from mock_model.conversation import strings_in
from support.checkouts import commit, commit_many, show
from support.client import Client
from support.offline import offline
from support.real_agents import INSTALLED, lending

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, INSTALLED]

# A real repository of over 1,000 commits, to take the place of the made-up one.
REPOSITORY = os.environ.get("REVIEW_REPOSITORY")


def told(model):
    return "\n".join(text for call in model.calls for text in strings_in(call.body))


@offline
def test_claude_code_reviews_a_branch_against_main_and_commits_a_fix(tmp_path):
    client = Client(tmp_path)
    if REPOSITORY:
        subprocess.run(["git", "clone", "-q", REPOSITORY, client.project], check=True)
        client.git("checkout", "-qB", "main")
    else:
        commit_many(client, 1200)
    client.git("switch", "-qc", "walrus")
    head = commit(client, "Feed the walrus", {"walrus.py": "print('helo')\n"})
    client.git("switch", "-q", "main")
    commit(client, "Elsewhere", {"heron.py": "print('a heron')\n"})
    client.git("switch", "-q", "walrus")
    (count,) = show(client, "rev-list", "--count", "main")

    review = {"shell": "git diff main...HEAD; echo main has $(git rev-list --count main)"}
    fix = {"shell": "sed -i s/helo/hello/ walrus.py && git commit -qam 'Fix a typo'"}
    with lending("claude", review, fix, {"say": "Reviewed."}) as (peer, model):
        client.join(peer.invite)
        result = client.json("run", "claude", "Review my branch against main", "--history", "all")

    assert (result["answer"], result["omitted"]) == ("Reviewed.", [])
    assert int(count) > 1000 and f"main has {count}" in told(model)
    assert "+print('helo')" in told(model) and "a heron" not in told(model)
    assert "Current branch: walrus" in told(model) and "Feed the walrus" in told(model)
    tip = client.json("apply", "--commits")["tip"]
    assert show(client, "log", "-1", "--format=%P %s", tip) == [f"{head} Fix a typo"]


@offline
def test_by_default_claude_code_is_told_how_to_get_the_real_history(tmp_path):
    client = Client(tmp_path)
    commit(client, "Feed the walrus", {"README.md": "# A heron\n"})
    edit = {"shell": "echo more >> README.md; git status --short"}
    with lending("claude", edit, {"say": "Done."}) as (peer, model):
        assert client.join(peer.invite).json("run", "claude", "Add to it")["answer"] == "Done."
    assert "M README.md" in told(model) and "guestroom run --history all" in told(model)
    assert "walrus" not in told(model)
