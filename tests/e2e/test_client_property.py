"""For random trees and random edits, run and apply give the agent's tree, and undo the first.

GUESTROOM_SEEDS=N tries more seeds.
"""

import base64
import os
import random

import pytest

from support.trees import Executable, Link, tar_of

pytest_plugins = ["support.client_fixtures"]

# Few names, so that files, folders and links often take each other's place.
NAMES = ["a", "A", "a.b", "a b", "é", "-x", 'q"', "n\nl", "\udcff", "z" * 120]


def random_content(rng):
    text = "".join(rng.choice(["x", "y y", ""]) + rng.choice(["\n", "\r\n"]) for _ in range(9))
    data = rng.choice([b"", text.encode(), text.encode()[:-1], rng.randbytes(rng.randrange(9000))])
    return rng.choice([data, data, data, Executable(data), Link(rng.choice([*NAMES, "../up"]))])


def edited(rng, tree):
    tree = dict(tree)
    for _ in range(rng.randrange(1, 14)):
        path = "/".join(rng.choices(NAMES, k=rng.randint(1, 3)))
        old = rng.choice(sorted(tree)) if tree else None
        action = rng.choice(["add", "add", "delete", "rename", "rewrite", "mode"]) if old else "add"
        if action == "delete":
            del tree[old]
        elif action == "rewrite":
            tree[old] = random_content(rng)
        elif action == "mode" and not isinstance(tree[old], Link):
            tree[old] = Executable(tree[old]) if isinstance(tree[old], bytes) else tree[old].data
        else:
            content = tree.pop(old) if action == "rename" else random_content(rng)
            clashes = [p for p in tree if p.startswith(f"{path}/") or path.startswith(f"{p}/")]
            tree = {p: tree[p] for p in tree if p not in clashes} | {path: content}
    return tree


def script_from(start, end):
    """Fails unless the agent finds `start`, and leaves `end`."""

    def unpack(tree, folder):
        return f"echo {base64.b64encode(tar_of(tree)).decode()} | base64 -d | tar x -C {folder}"

    listing = "find . -mindepth 1 -printf '%p %y %l\\0' -type f -perm -100 -print0 | sort -z"
    return f"""set -e
        expected=$(mktemp -d); {unpack(start, "$expected")}
        diff -r --no-dereference . $expected
        test "$({listing} | cksum)" = "$(cd $expected; {listing} | cksum)"
        find . -mindepth 1 -delete; {unpack(end, ".")}""".encode()


@pytest.mark.parametrize("seed", range(int(os.environ.get("GUESTROOM_SEEDS", 8))))
def test_apply_gives_the_agents_tree_and_undo_the_original(client, seed):
    rng = random.Random(seed)
    original = edited(rng, edited(rng, {}))
    client.write(original)
    for _ in range(3):
        agents = edited(rng, original)
        client.run("-", input=script_from(original, agents))
        if rng.random() < 0.4:
            halfway, agents = agents, edited(rng, agents)
            client.run("-", "--continue", input=script_from(halfway, agents))
        client.cli("apply")
        assert client.tree() == agents
        if agents != original:
            client.cli("undo")
            assert client.tree() == original
        if rng.random() < 0.5:
            client.cli("apply")
            original = agents
        assert all(any(path.iterdir()) for path in client.project.glob("**/") if original)


def with_paths_of(source, paths, tree):
    return {p: c for p, c in tree.items() if p not in paths} | {
        p: c for p, c in source.items() if p in paths
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("GUESTROOM_SEEDS", 4))))
def test_any_parts_add_up_to_the_agents_tree_less_what_was_discarded(client, seed):
    rng = random.Random(seed)
    original = edited(rng, edited(rng, {}))
    agents, trees = edited(rng, edited(rng, original)), [original]
    client.write(original)
    client.run("-", input=script_from(original, agents))
    for _ in range(6):
        left = sorted(p for p in trees[-1] | agents if trees[-1].get(p) != agents.get(p))
        if not left:
            break
        path = rng.choice(left)
        action = rng.choice(["paths", "hunks", "discard", "turn"])
        if action == "paths":
            client.cli("apply", "--", path)
            assert client.tree().get(path) == agents.get(path)
        elif action == "hunks":
            client.cli("apply", "-p", input="\n".join(rng.choices("ynnnss", k=12)).encode())
        elif action == "turn":
            halfway, agents = agents, edited(rng, agents)
            client.run("-", "--continue", input=script_from(halfway, agents))
        else:
            with client.start("discard", "--", path) as discard:
                said = discard.communicate()[1]
            assert discard.returncode == 0 or b"can't stay alone" in said
            dropped = [
                p for p in left if discard.returncode == 0 and f"{p}/".startswith(f"{path}/")
            ]
            agents = with_paths_of(trees[-1], dropped, agents)
        if client.tree() != trees[-1]:
            trees.append(client.tree())
    client.run("-", "--continue", "--apply", input=script_from(agents, agents))
    assert client.tree() == agents
    for tree in reversed(trees[:-1] if trees[-1] == agents else trees):
        client.cli("undo")
        assert client.tree() == tree
