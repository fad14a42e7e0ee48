"""Uploads: what unpacks to which tree, and what is refused without a trace."""

import bz2
import io
import lzma
import os
import stat
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

from archives.accepted import accepted_cases
from archives.entries import MIB, MTIME, PROJECT, Entry, flipped, named
from archives.refused import HEAVY, LIMIT, refused_cases
from archives.tars import gz, padded, pax, tar, zst
from archives.zips import WINDOWS_ZIP, zipped
from support.changes import tree_of_tar, tree_of_zip
from support.host import Host
from support.trees import Executable, Link, read_tree, write_tree

CANARY = {"canary.txt": b"no archive may change this file\n"}


def names_of(cases):
    return [case.name for case in cases(Path("/outside"))]


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    """One host for all the cases, which also shows that a bad archive leaves it well."""
    host = Host(tmp_path_factory.mktemp("host").resolve()).start()
    host.cli("share", "shell")
    yield host.invite()
    host.stop()


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("outside").resolve(), CANARY)


@pytest.fixture(scope="module")
def cases(outside):
    return {case.name: case for case in accepted_cases(outside) + refused_cases(outside)}


@pytest.fixture(autouse=True)
def nothing_is_written_outside(outside):
    yield
    assert read_tree(outside) == CANARY
    assert (outside / "canary.txt").stat().st_nlink == 1


def upload(peer, archive):
    """Return the workspace's id and the folder of its tree."""
    workspace = peer.request("POST", "/v1/workspaces", archive).ok(201)["id"]
    return workspace, peer.host.state / "workspaces" / workspace / "project"


def refusal(peer, archive, code):
    message = peer.post_run("echo ran", archive).refused(413 if code == LIMIT else 422, code)
    peer.host.await_tidy()
    return message


@pytest.mark.parametrize("name", names_of(accepted_cases))
def test_an_ordinary_archive_unpacks_to_its_tree(peer, cases, name):
    workspace, project = upload(peer, cases[name].archive)
    assert read_tree(project) == cases[name].tree, cases[name].about
    assert not any(path.lstat().st_mode & 0o7000 for path in project.rglob("*"))
    result = peer.run("true", workspace=workspace)
    assert (result["status"], result["changes"], result["omitted"]) == ("succeeded", [], [])


@pytest.mark.parametrize("name", names_of(refused_cases))
def test_a_bad_archive_is_refused_and_leaves_nothing(peer, cases, name):
    assert "; " in refusal(peer, cases[name].archive, cases[name].code), "a remedy follows"


@pytest.mark.slow
@pytest.mark.parametrize("name", HEAVY)
def test_an_archive_that_swells_past_a_limit_is_refused(peer, name):
    assert "limit" in refusal(peer, HEAVY[name](), LIMIT)


def test_a_refusal_names_the_entry(peer):
    assert "src/../../x" in refusal(peer, tar(named("src/../../x")), "unsafe_path")


@pytest.mark.parametrize("compress", [gz, bz2.compress, lzma.compress, zst])
def test_a_compressor_s_trailer_is_checked_even_far_behind_the_tar(peer, compress):
    packed = compress(padded(tar(PROJECT), MIB // 16))
    upload(peer, packed)
    refusal(peer, packed[:-1], "archive_corrupt")
    refusal(peer, packed + b"junk after the end", "archive_corrupt")


def test_only_one_layer_of_compression_is_opened(peer):
    assert "once" in refusal(peer, gz(gz(tar(PROJECT))), "archive_format")


def test_endless_padding_is_refused(peer):
    upload(peer, gz(tar(PROJECT)) + gz(bytes(MIB)) * 4)
    assert "no file" in refusal(peer, gz(tar(PROJECT)) + gz(bytes(MIB)) * 64, "archive_corrupt")


def test_a_window_that_would_take_gigabytes_is_refused(peer):
    whole = tar(PROJECT)
    block = (len(whole) << 3 | 1).to_bytes(3, "little") + whole

    def frame(window_log):
        return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + block

    upload(peer, frame(27))
    assert "window" in refusal(peer, frame(31), LIMIT)


def test_an_xz_dictionary_that_would_take_gigabytes_is_refused(peer):
    def with_dictionary(size_log):
        packed = bytearray(lzma.compress(tar(PROJECT)))
        packed[16] = 2 * (size_log - 12)
        packed[20:24] = zlib.crc32(packed[12:20]).to_bytes(4, "little")
        return bytes(packed)

    upload(peer, with_dictionary(27))
    assert "window" in refusal(peer, with_dictionary(31), LIMIT)


def test_a_damaged_long_name_is_refused_and_not_cut_short(peer):
    whole = pax(named("n" * 150))
    upload(peer, whole)
    refusal(peer, whole.replace(b" path=", b"_path="), "archive_corrupt")


def test_a_zip_s_own_directory_is_checked(peer):
    whole = zipped(PROJECT)
    refusal(peer, flipped(whole, whole.rindex(b"PK\1\2")), "archive_corrupt")
    refusal(peer, flipped(whole, -12), "archive_corrupt")


@pytest.mark.parametrize("name", ["PK\3\4", "BZh91AY"])
def test_a_tar_whose_first_name_looks_like_another_format_is_a_tar(peer, name):
    assert list(read_tree(upload(peer, tar(named(name)))[1])) == [name]


def test_a_real_file_named_like_a_macos_companion_is_kept(peer):
    assert read_tree(upload(peer, tar([Entry("._notes", b"mine\n")]))[1]) == {"._notes": b"mine\n"}


def test_a_zip_keeps_both_spellings_of_an_accent(peer):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_BZIP2) as archive:
        archive.comment = b"PK\5\6 in a comment"
        archive.writestr("caf\u00e9", "one")
        archive.writestr("cafe\u0301", "two")
    _, project = upload(peer, packed.getvalue())
    assert read_tree(project) == {"caf\u00e9": b"one", "cafe\u0301": b"two"}


def test_the_system_that_made_a_zip_decides_what_its_names_mean(peer):
    from_windows = zipped([Entry("caf\u00e9"), Entry("a/b")], WINDOWS_ZIP)
    assert set(read_tree(upload(peer, from_windows)[1])) == {"caf\u00e9", "a/b"}
    from_unix = zipped([Entry("cafe"), Entry("a\\b")]).replace(b"cafe", b"caf\x82")
    assert set(read_tree(upload(peer, from_unix)[1])) == {"caf\udc82", "a\\b"}


def test_a_zip_may_end_in_a_long_comment(peer):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = b"c" * 20_000
        archive.writestr("a", "one")
    assert read_tree(upload(peer, packed.getvalue())[1]) == {"a": b"one"}


def test_a_link_in_a_zip_may_be_compressed_like_a_file(peer):
    packed, link = io.BytesIO(), zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(link, "target", zipfile.ZIP_BZIP2)
    assert read_tree(upload(peer, packed.getvalue())[1]) == {"link": Link("target")}


@pytest.mark.parametrize("form, tree_of", [("tar.gz", tree_of_tar), ("zip", tree_of_zip)])
def test_a_result_s_archive_keeps_every_name_and_can_be_sent_back(peer, form, tree_of):
    names = ["caf\u00e9", "cafe\u0301", "caf\udce9", "back\\slash", "n" * 100, "n" * 101]
    tree = {name: os.fsencode(name) for name in names}
    tree |= {"link": Link("cafe\u0301/" * 20), "run": Executable(b""), "z": b"after a link"}
    result = peer.run("mv from/* .", {f"from/{name}": tree[name] for name in tree})
    address = f"/v1/runs/{result['id']}/archive?format={form}"
    packed = peer.get(address).body
    assert tree_of(packed) == tree
    assert read_tree(upload(peer, packed)[1]) == tree
    assert peer.get(address).body == packed
    if form == "zip":
        marked = {"caf\u00e9", "cafe\u0301"}
        assert marked < set(zipfile.ZipFile(io.BytesIO(packed)).namelist())
    else:
        assert packed[4:8] == bytes(4), "gzip's header has no time"


@pytest.mark.parametrize("pack", [tar, zipped])
def test_files_keep_their_times_so_that_make_does_no_needless_work(peer, pack):
    assert (upload(peer, pack(PROJECT))[1] / "README.md").stat().st_mtime == MTIME


@pytest.mark.parametrize("dialect", ["gnu", "posix", "ustar", "v7"])
def test_what_the_system_s_tar_writes_is_taken(peer, tmp_path, dialect):
    tree = {"a/b.txt": b"b\n", "run": Executable(b"#!/bin/sh\n"), "to": Link("a"), "twin": b"t"}
    os.link(write_tree(tmp_path, tree) / "twin", tmp_path / "a" / "twin")
    packed = subprocess.check_output(["tar", "-c", f"--format={dialect}", "."], cwd=tmp_path)
    assert read_tree(upload(peer, packed)[1]) == {**tree, "a/twin": b"t"}


def test_a_fifo_in_an_archive_is_named(peer):
    assert "pipe" in refusal(peer, tar([Entry("pipe", kind=tarfile.FIFOTYPE)]), "unsafe_path")


def test_read_only_folders_unpack_and_go_without_root(make_host, cases):
    host = make_host(unprivileged=True).start()
    host.cli("share", "shell")
    result = host.invite().run("echo y >> mod/v1/a.go", cases["read-only-folders.tar"].archive)
    assert [change["path"] for change in result["changes"]] == ["mod/v1/a.go"]
    host.await_tidy()
