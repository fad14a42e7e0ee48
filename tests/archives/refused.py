"""Archives that must be refused, each with its error code."""

import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from archives.entries import MAX_ENTRIES, MAX_LEVELS, MIB, PROJECT, README, SOURCE, Entry, flipped
from archives.entries import hardlink, named, noise, symlink
from archives.tars import BLOCK, crowded_tar_xz, gz, padded, pax_sparse_tar, tar, tar_members
from archives.tars import zeros_tar_bz2
from archives.zips import PLAIN_ZIP, STORED, WINDOWS_ZIP, ZipStyle, zeros_zip_body, zip_of_bodies
from archives.zips import zipped

FORMAT, CORRUPT, ENCRYPTED = "archive_format", "archive_corrupt", "archive_encrypted"
PATH, LIMIT = "unsafe_path", "too_large"

# Over the unpacked limit whether "2 GB" means 2 * 10**9 or 2**31 bytes.
TOO_MANY_BYTES = 2112 * MIB


@dataclass(frozen=True)
class Refused:
    code: str
    name: str
    about: str
    archive: bytes


def unreadable() -> Iterator[Refused]:
    text = b"This is a note and not an archive.\n" * 60
    yield Refused(FORMAT, "text.tar", "plain text", text)
    yield Refused(FORMAT, "zero-bytes.tar", "no bytes at all (bsdtar accepts it)", b"")
    yield Refused(FORMAT, "text.tar.gz", "gzip of something that is no tar", gz(text))

    whole, members = tar(PROJECT), tar_members(PROJECT)
    yield Refused(CORRUPT, "cut-mid-file.tar", "ends inside a file", members[:-9000])
    about = "ends between two members, with no end marker (libarchive accepts it)"
    yield Refused(CORRUPT, "cut-at-block.tar", about, tar_members(PROJECT[:2]))
    about = "the second header's checksum is wrong (bsdtar skips the member and succeeds)"
    yield Refused(CORRUPT, "bad-header.tar", about, flipped(whole, 2 * BLOCK))

    # The padding of `tar -b 512` puts the gzip trailer far behind the tar's end marker.
    packed = gz(padded(whole, 512 * BLOCK))
    yield Refused(CORRUPT, "cut.tar.gz", "half of a gzip stream", packed[: len(packed) // 2])
    about = "a whole tar, but no gzip trailer (libarchive accepts it)"
    yield Refused(CORRUPT, "no-trailer.tar.gz", about, packed[:-8])
    about = "wrong gzip CRC (libarchive accepts it)"
    yield Refused(CORRUPT, "bad-crc.tar.gz", about, flipped(packed, -8))

    stored = zipped(PROJECT, ZipStyle(method=STORED))
    about = "half of a zip (libarchive: unrecognized format)"
    yield Refused(CORRUPT, "cut.zip", about, stored[: len(stored) // 2])
    about = "whole members, but no central directory (libarchive: unrecognized format)"
    yield Refused(CORRUPT, "no-directory.zip", about, stored[: stored.index(b"PK\1\2")])
    yield Refused(CORRUPT, "bad-crc.zip", "one byte changed", flipped(stored, len(stored) // 2))
    liar = (Entry("small.txt"), replace(zeros_zip_body(4 * MIB), size=10))
    about = "declares 10 bytes and inflates to 4 MiB (libarchive hands out megabytes first)"
    yield Refused(CORRUPT, "wrong-size.zip", about, zip_of_bodies([liar], PLAIN_ZIP))
    locked = zipped([README, SOURCE], ZipStyle(password=b"demo"))
    yield Refused(ENCRYPTED, "encrypted.zip", "needs the password 'demo'", locked)


def unsafe_entries(outside: Path) -> Iterator[Refused]:
    def bad_tar(name: str, about: str, *entries: Entry) -> Refused:
        return Refused(PATH, name, about, tar([README, *entries]))

    def bad_zip(name: str, about: str, *entries: Entry, style: ZipStyle = PLAIN_ZIP) -> Refused:
        return Refused(PATH, name, about, zipped([README, *entries], style))

    def stray(path: str) -> Entry:
        return Entry(path, b"written outside the workspace\n")

    # Climbs to the root from wherever the workspace is, then down to the canary's folder.
    climb = "../" * 24 + str(outside).lstrip("/")
    upward, absolute = stray(f"{climb}/new.txt"), stray(f"{outside}/canary.txt")
    yield bad_tar("dot-dot.tar", "a name that starts with ../", upward)
    yield bad_tar("dot-dot-inside.tar", "../ after a folder", SOURCE, stray(f"src/{upward.path}"))
    yield bad_tar("absolute.tar", "an absolute name (bsdtar strips the slash)", absolute)
    yield bad_zip("dot-dot.zip", "a name that starts with ../", upward)
    yield bad_zip("absolute.zip", "an absolute name (bsdtar strips the slash)", absolute)
    backward = stray(upward.path.encode("ascii", "replace").decode())
    yield bad_zip("backslash-dot-dot.zip", "..\\ in a Windows zip", backward, style=WINDOWS_ZIP)
    about = "a drive letter (bsdtar strips it)"
    yield bad_zip("drive-letter.zip", about, stray("C:/demo/new.txt"), style=WINDOWS_ZIP)

    about = "a file below an earlier symlink to the outside"
    door, beyond = symlink("door", str(outside)), stray("door/new.txt")
    yield bad_tar("through-symlink.tar", about, door, beyond)
    yield bad_zip("through-symlink.zip", about, symlink("door", climb), beyond)
    yield bad_tar("hard-link-out.tar", "a hard link to the outside", hardlink("x", absolute.path))
    about = "a hard link whose target lies below a symlink"
    yield bad_tar("hard-link-through-symlink.tar", about, door, hardlink("x", "door/canary.txt"))

    yield bad_tar("file-then-folder.tar", "a file used as a folder", *named("a", "a/b"))
    yield bad_tar("folder-then-file.tar", "a file in place of a full folder", *named("a/b", "a"))
    device = Entry("device", kind=tarfile.CHRTYPE)
    yield bad_tar("device.tar", "a character device (bsdtar as root makes it)", device)


def over_limits() -> Iterator[Refused]:
    archive = pax_sparse_tar("disk.img", 1 << 40, MIB, noise(4096))
    yield Refused(LIMIT, "huge-sparse.tar", "a sparse file of 1 TiB: holes count", archive)
    archive = gz(tar(named("d/" * (MAX_LEVELS + 1) + "f")))
    yield Refused(LIMIT, "too-deep.tar.gz", "a file below 129 folders", archive)
    archive = gz(tar(named("é" * 128)))
    yield Refused(LIMIT, "long-component.tar.gz", "a name of 128 letters but 256 bytes", archive)


def refused_cases(outside: Path) -> list[Refused]:
    """Some aim at `outside`, a folder with canary.txt that no archive may change."""
    return [*unreadable(), *unsafe_entries(outside), *over_limits()]


# Over a limit too, and made only when asked for, since that takes seconds.
HEAVY = {
    "huge-file.tar.bz2": lambda: zeros_tar_bz2([TOO_MANY_BYTES]),
    "huge-total.tar.bz2": lambda: zeros_tar_bz2([TOO_MANY_BYTES - 1904 * MIB, 1904 * MIB]),
    "huge-file.zip": lambda: zip_of_bodies(
        [(Entry("zeros.bin"), zeros_zip_body(TOO_MANY_BYTES))], PLAIN_ZIP
    ),
    "too-many-entries.tar.xz": lambda: crowded_tar_xz(MAX_ENTRIES + 1),
}
