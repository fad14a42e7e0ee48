"""The members that the archives are made of."""

import random
import struct
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

MIB = 1 << 20
MTIME = 1_700_000_000

# The host's default limits.
MAX_ENTRIES = 250_000
MAX_LEVELS = 128
MAX_COMPONENT = 255


@dataclass(frozen=True)
class Entry:
    """An archive member. `kind` is a tar type flag, in zips too."""

    path: str
    data: bytes = b""
    mode: int = 0o644
    kind: bytes = tarfile.REGTYPE
    target: str = ""
    pax: dict[str, str] = field(default_factory=dict)


def folder(path: str, mode: int = 0o755) -> Entry:
    return Entry(path, mode=mode, kind=tarfile.DIRTYPE)


def symlink(path: str, target: str) -> Entry:
    return Entry(path, mode=0o777, kind=tarfile.SYMTYPE, target=target)


def hardlink(path: str, target: str) -> Entry:
    return Entry(path, kind=tarfile.LNKTYPE, target=target)


def named(*paths: str) -> list[Entry]:
    """Files that each hold their own name, so a mix-up shows in the hashes."""
    return [Entry(path, ascii(path).encode() + b"\n") for path in paths]


def under(prefix: str, entries: Sequence[Entry]) -> list[Entry]:
    return [folder(prefix), *(replace(e, path=prefix + e.path) for e in entries)]


def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)


def flipped(data: bytes, offset: int) -> bytes:
    damaged = bytearray(data)
    damaged[offset] ^= 0xFF
    return bytes(damaged)


def apple_double(path: str) -> Entry:
    """A macOS metadata companion with one Finder-info record."""
    header = struct.pack(">II16sH3I", 0x00051607, 0x00020000, b"Mac OS X".ljust(16), 1, 9, 38, 32)
    return Entry(path, header + bytes(32))


README = Entry("README.md", b"# Demo\n\nA small project.\n")
SCRIPT = Entry("build.sh", b"#!/bin/sh\ncc src/main.c\n", mode=0o755)
SOURCE = Entry("src/main.c", b"int main(void) { return 0; }\n")
ASSET = Entry("src/asset.bin", noise(20_000))
PROJECT = (README, SCRIPT, folder("src/"), SOURCE, ASSET)
NFC_AND_NFD = named("caf\u00e9.txt", "cafe\u0301.txt")
