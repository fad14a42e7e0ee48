"""Links and paths that name the project by its place work on both machines."""

import os

import pytest

from support.stubs import share_stub

pytest_plugins = ["support.client_fixtures"]


def link(client, path, target):
    (client.project / path).parent.mkdir(parents=True, exist_ok=True)
    (client.project / path).symlink_to(target)


def test_the_peers_absolute_links_work_on_the_host_and_keep_its_path_home(client):
    client.write({"src/a.txt": "heron\n"})
    (client.folder / "alias").symlink_to(client.project)
    link(client, "src/deep/near", client.project / "src/a.txt")
    link(client, "aliased", client.folder / "alias/src/a.txt")
    link(client, "lib/top", client.project)
    link(client, "outside", "/usr")
    link(client, "sibling", f"{client.project}-2/a.txt")

    result = client.run(
        "cat src/deep/near aliased lib/top/src/a.txt; readlink src/deep/near outside sibling"
    )

    assert result["answer"] == "heron\n" * 3 + f"../a.txt\n/usr\n{client.project}-2/a.txt\n"
    assert result["changes"] == []
    assert client.run("true")["sent"]["files"] == 0


def test_the_agent_can_change_and_delete_such_links_and_undo_brings_them_back(client):
    client.write({"a": "a", "b": "b"})
    for name in ("changed", "deleted"):
        link(client, name, client.project / "a")

    client.run("ln -sf b changed; rm deleted", "--apply")

    assert (client.project / "changed").read_text() == "b"
    assert not (client.project / "deleted").is_symlink()
    client.cli("undo")
    for name in ("changed", "deleted"):
        assert os.readlink(client.project / name) == str(client.project / "a")


@pytest.mark.parametrize("preset", ["balanced", "trusted"])
def test_the_agents_absolute_links_work_for_the_peer_turn_after_turn(host, stranger, preset):
    host.cli("policy", preset)
    client = stranger.join(host.invite().invite)
    client.write({"a": "a", "b": "b"})

    result = client.run('mkdir bin; ln -s "$PWD/a" bin/tool; ln -s "$PWD/../x" out')
    assert [hazard["path"] for hazard in result["hazards"]] == ["out"]
    client.run("echo more > c", "--continue", "--apply")
    assert os.readlink(client.project / "bin/tool") == "../a"

    result = client.run('ln -sf "$PWD/b" bin/tool', "--continue", "--apply")
    assert result["sent"]["files"] == 0
    assert (client.project / "bin/tool").read_text() == "b"


def test_an_answer_names_the_peers_files_and_leaves_other_paths_alone(host, stranger):
    share_stub(host)
    client = stranger.join(host.invite().invite)
    client.write({"src/a.c": ""})
    others = "/project/settings /project/:id /projects/a.c /x/project/src https://x/project/src"
    said = f"See `/project/src/a.c:3` and /project/new.txt, not {others}, in /project."
    root = client.project
    wanted = f"See `{root}/src/a.c:3` and {root}/new.txt, not {others}, in {root}."

    assert client.cli("run", "claude", f"finish({said!r})").stdout.decode() == wanted + "\n"
    assert client.json("run", "claude", f"finish({said!r})")["answer"] == wanted
    assert client.run(f"printf %s '{said}'")["answer"] == said


def test_a_path_is_found_in_text_that_comes_a_byte_at_a_time(host, stranger):
    share_stub(host, agent="gemini")
    client = stranger.join(host.invite().invite)
    program = (
        "for c in 'In /project/a.c and /proj': emit(type='message', role='assistant', content=c)\n"
        "emit(type='result', status='success')"
    )

    shown = client.cli("run", "gemini", program).stdout.decode()

    assert shown == f"In {client.project}/a.c and /proj\n"
