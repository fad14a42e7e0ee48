"""Project trees as dictionaries: path -> bytes, text, Executable or Link."""

import io
import os
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Executable:
    data: bytes


@dataclass(frozen=True)
class Link:
    target: str


def _bytes(content):
    content = getattr(content, "data", content)
    return content.encode() if isinstance(content, str) else content


def write_tree(root, tree):
    Path(root).mkdir(parents=True, exist_ok=True)
    for name, content in tree.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        else:
            path.write_bytes(_bytes(content))
            path.chmod(0o755 if isinstance(content, Executable) else 0o644)
    return Path(root)


def read_tree(root):
    """Every file and link outside .git; contents come back as bytes."""
    tree = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in folders + files):
            name = str(path.relative_to(root))
            if path.is_symlink():
                tree[name] = Link(os.readlink(path))
            elif path.is_file():
                data = path.read_bytes()
                tree[name] = Executable(data) if path.stat().st_mode & 0o100 else data
    return tree


def tar_of(tree):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in tree.items():
            member, data = tarfile.TarInfo(name), b""
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
            else:
                data = _bytes(content)
                member.size = len(data)
                member.mode = 0o755 if isinstance(content, Executable) else 0o644
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def git_apply(root, patch):
    environment = {**os.environ, "GIT_CEILING_DIRECTORIES": str(Path(root).parent)}
    command = ["git", "apply", "--whitespace=nowarn"]
    subprocess.run(command, input=_bytes(patch), cwd=root, env=environment, check=True)


def delta_of(archive, deleted=()):
    paths = b"".join(len(path).to_bytes(2, "little") + path.encode() for path in deleted)
    return b"GR-DELTA\1\0\0\0" + paths + b"\0\0" + archive
