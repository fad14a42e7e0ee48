"""Checks that a run's result, patch and archives all tell of the same tree."""

import base64
import hashlib
import io
import os
import stat
import tarfile
import tempfile
import zipfile

from support.trees import Executable, Link, git_apply, read_tree, write_tree


def path_of(item):
    encoded = item.get("path_base64")
    return os.fsdecode(base64.b64decode(encoded)) if encoded else item["path"]


def changes_of(result):
    return {path_of(change): change["change"] for change in result["changes"]}


def omitted_of(result):
    return {path_of(item): item["reason"] for item in result["omitted"]}


def sha256_of(content):
    if content is None:
        return None
    data = os.fsencode(content.target) if isinstance(content, Link) else content
    return hashlib.sha256(getattr(data, "data", data)).hexdigest()


def content_of(mode, data):
    if stat.S_ISLNK(mode):
        return Link(os.fsdecode(data))
    return Executable(data) if mode & stat.S_IXUSR else data


def tree_of_tar(packed):
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r:gz") as archive:
        return {
            member.name: Link(member.linkname)
            if member.issym()
            else content_of(member.mode, archive.extractfile(member).read())
            for member in archive
        }


def tree_of_zip(packed):
    def name_of(member):
        is_utf8 = member.flag_bits & 0x800
        return member.filename if is_utf8 else os.fsdecode(member.filename.encode("cp437"))

    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {
            name_of(member): content_of(member.external_attr >> 16, archive.read(member))
            for member in archive.infolist()
        }


def assert_returned(peer, result, before, after):
    """Both trees hold bytes, as read_tree gives them."""
    assert result["status"] == "succeeded", result
    changed = {path for path in before | after if before.get(path) != after.get(path)}
    assert changes_of(result) == {
        path: "added" if path not in before else "modified" if path in after else "deleted"
        for path in changed
    }
    for change in result["changes"]:
        hashes = [sha256_of(tree.get(path_of(change))) for tree in (before, after)]
        assert [change["before"], change["after"]] == hashes

    run = f"/v1/runs/{result['id']}"
    written = {path: after[path] for path in changed if path in after}
    assert tree_of_tar(peer.get(f"{run}/archive").body) == written
    assert tree_of_zip(peer.get(f"{run}/archive?format=zip").body) == written

    patch = peer.get(f"{run}/patch").body
    assert result["patch"] is None or result["patch"].encode() == patch
    with tempfile.TemporaryDirectory() as folder:
        write_tree(folder, before)
        if changed:
            git_apply(folder, patch)
        assert read_tree(folder) == after
