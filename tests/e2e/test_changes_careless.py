"""The files that a careless agent leaves: the rest still comes back, and all is cleaned up."""

import pytest

from support.changes import assert_returned, changes_of, omitted_of
from support.trees import Link, tar_of

PROJECT = {"a": b"a\n", "src/b": b"b\n"}


def run(peer, script):
    """Each run also does some honest work, which must not be lost."""
    result = peer.run(f"echo fixed > src/b; echo new > src/c; {script}", PROJECT)
    assert_returned(peer, result, PROJECT, {**PROJECT, "src/b": b"fixed\n", "src/c": b"new\n"})
    peer.host.await_tidy()
    return omitted_of(result)


def test_a_fifo_is_named_and_never_opened(peer):
    omitted = run(peer, "mkfifo pipe src/.gitignore; rm a; mkfifo a")
    assert omitted == dict.fromkeys(["a", "pipe", "src/.gitignore"], "a FIFO, socket or device")


def test_a_sparse_file_of_100_gb_is_named_and_never_read(peer):
    omitted = run(peer, "truncate -s 100G disk.img a")
    assert set(omitted) == {"a", "disk.img"} and "2 GB" in omitted["a"]


def test_the_largest_files_are_the_ones_left_out(host, peer):
    host.cli("limit", "--unpacked-bytes", "100KB")
    script = "truncate -s 70K large; truncate -s 40K middle; truncate -s 30K small"
    result = peer.run(script)
    assert (set(changes_of(result)), set(omitted_of(result))) == ({"middle", "small"}, {"large"})


def test_a_folder_with_too_many_files_is_named_once(host, peer):
    host.cli("limit", "--entries", "100")
    crowd = "mkdir -p src/gen/x; cd src/gen/x; seq {} | xargs touch"
    assert len(peer.run(crowd.format(90), PROJECT)["changes"]) == 90
    assert run(peer, crowd.format(500)) == {"src/gen/": "too many new files: over the limit of 100"}


def test_too_many_files_at_the_top_cost_only_the_new_files(host, peer):
    host.cli("limit", "--entries", "100")
    result = peer.run("seq 500 | xargs mkdir; echo b > a; rm src/b", PROJECT)
    assert changes_of(result) == {"a": "modified", "src/b": "deleted"}
    assert set(omitted_of(result)) == {"./"}


def test_a_flood_of_ignored_files_is_counted_and_not_listed(peer):
    result = peer.run("seq -f %g.o 10050 | xargs touch; mkfifo z", {".gitignore": "*.o\n"})
    omitted = omitted_of(result)
    assert len(omitted) == 10_001 and "z" in omitted and omitted["./"].startswith("51 more")


def test_a_tower_of_folders_is_cut_off_at_the_limit(peer):
    omitted = run(peer, f"mkdir -p {'d/' * 1500}; touch {'d/' * 1500}f")
    assert list(omitted) == ["d/" * 129] and "too deep" in omitted["d/" * 129]


def test_a_link_to_a_host_file_comes_back_as_a_link_and_is_not_followed(peer, tmp_path):
    (tmp_path / "b").write_text("the host's own\n")
    result = peer.run(f"rm -r a src; ln -s {tmp_path}/b a; ln -s {tmp_path} src", PROJECT)
    assert_returned(peer, result, PROJECT, {"a": Link(f"{tmp_path}/b"), "src": Link(str(tmp_path))})
    peer.host.await_tidy()
    assert (tmp_path / "b").read_text() == "the host's own\n"


def test_a_link_in_place_of_the_whole_project_is_not_followed(host, peer, tmp_path):
    (tmp_path / "private").write_text("the host's own\n")
    host.cli("policy", "trusted")
    result = peer.run(f'p=$PWD; cd /; rm -r "$p"; ln -s {tmp_path} "$p"', PROJECT)
    assert_returned(peer, result, PROJECT, {})
    host.await_tidy()
    assert (tmp_path / "private").exists()


@pytest.mark.parametrize("kept", [False, True])
def test_what_has_mode_000_is_returned_by_a_host_without_root(make_host, kept):
    host = make_host(unprivileged=True).start()
    host.cli("share", "shell")
    peer = host.invite()
    source = {"workspace": peer.create_workspace(PROJECT)} if kept else {"project": PROJECT}
    script = "mkdir -p x/y; echo z > x/y/z; echo c >> src/b; chmod 000 x/y/z x/y x src/b src a ."
    after = {"a": b"a\n", "src/b": b"b\nc\n", "x/y/z": b"z\n"}
    assert_returned(peer, peer.run(script, **source), PROJECT, after)
    if kept:
        assert_returned(peer, peer.run("cat x/y/z", **source), after, after)
    host.await_tidy()


def test_a_delta_replaces_files_that_were_too_many_to_record(host, peer):
    host.cli("limit", "--entries", "100")
    workspace = peer.create_workspace(PROJECT)
    script = "mkdir -p gen/1 gen/sub; cd gen; touch file; seq 2 200 | xargs touch"
    assert set(omitted_of(peer.run(script, workspace=workspace))) == {"gen/"}
    files = {"gen/1": "one ", "gen/2": "two ", "gen/file/3": "three ", "gen/sub/4": "four"}
    delta = b"GR-DELTA\1\0\0\0\0\0" + tar_of(files)
    peer.request("PATCH", f"/v1/workspaces/{workspace}", delta).ok()
    result = peer.run("cat " + " ".join(files), workspace=workspace)
    assert (result["answer"], result["changes"]) == ("one two three four", [])
