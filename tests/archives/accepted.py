"""Archives that must unpack to a stated tree."""

import bz2
import lzma
import stat
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from archives.entries import MAX_COMPONENT, MAX_LEVELS, MIB, MTIME, NFC_AND_NFD, PROJECT, README
from archives.entries import SCRIPT, SOURCE, Entry, apple_double, folder, hardlink, named, noise
from archives.entries import symlink, under
from archives.tars import BLOCK, gnu_sparse_tar, gz, padded, pax, pax_sparse_tar, tar, zst
from archives.zips import PLAIN_ZIP, STORED, WINDOWS_ZIP, ZipStyle, zipped
from support.trees import Executable, Link


@dataclass(frozen=True)
class Accepted:
    name: str
    about: str
    archive: bytes
    tree: dict


def accept(name: str, about: str, archive: bytes, entries: Sequence[Entry]) -> Accepted:
    tree = {}
    for entry in entries:
        path = entry.path.removeprefix("./")
        if entry.kind == tarfile.SYMTYPE:
            tree[path] = Link(entry.target)
        elif entry.kind == tarfile.LNKTYPE:
            tree[path] = tree[entry.target.removeprefix("./")]
        elif entry.kind == tarfile.REGTYPE:
            tree[path] = Executable(entry.data) if entry.mode & stat.S_IXUSR else entry.data
    return Accepted(name, about, archive, tree)


def plain_tar(name: str, about: str, entries: Sequence[Entry]) -> Accepted:
    return accept(name, about, tar(entries), entries)


def plain_zip(
    name: str, about: str, entries: Sequence[Entry], style: ZipStyle = PLAIN_ZIP
) -> Accepted:
    return accept(name, about, zipped(entries, style), entries)


def tar_formats() -> Iterator[Accepted]:
    entries = [*PROJECT, *named("package/" * 16 + "Split.java")]
    about = "ustar, with a path split over the prefix and name fields"
    yield accept("ustar.tar", about, tar(entries, tarfile.USTAR_FORMAT), entries)

    long_path = "node_modules/dependency/" * 12 + "index.js"
    entries = [*PROJECT, *named(long_path, "文档/说明.md"), symlink("latest", long_path)]
    yield accept("pax.tar", "pax, with long and non-ASCII names", pax(entries), entries)
    yield plain_tar("gnu-long-names.tar", "GNU long name and long link records", entries)

    whole = tar(PROJECT)
    yield accept("project.tar.gz", "gzip", gz(whole), PROJECT)
    yield accept("project.tar.bz2", "bzip2", bz2.compress(whole), PROJECT)
    yield accept("project.tar.xz", "xz", lzma.compress(whole), PROJECT)
    yield accept("project.tar.zst", "zstd", zst(whole), PROJECT)
    members = b"".join(gz(whole[start : start + 7000]) for start in range(0, len(whole), 7000))
    yield accept("multi-member.tar.gz", "several gzip members, as bgzip writes", members, PROJECT)
    about = "zeros after the gzip trailer, as bsdtar writes to a pipe"
    yield accept("zero-padded.tar.gz", about, padded(gz(whole), tarfile.RECORDSIZE), PROJECT)
    yield accept("really-tar-gz.zip", "wrong extension: the content decides", gz(whole), PROJECT)

    entries = under("demo-1.0/", PROJECT)
    commit = tarfile.TarInfo.create_pax_global_header({"comment": noise(20).hex()})
    about = "git archive: the pax global header is no file, and the top folder stays"
    yield accept("git-archive.tar.gz", about, gz(commit + pax(entries)), entries)

    xattr = {"LIBARCHIVE.xattr.com.apple.provenance": "AQIA", "mtime": f"{MTIME}.25"}
    entries = [apple_double("._."), folder("./"), apple_double("./._README.md")]
    entries += [replace(README, path="./README.md", pax=xattr), apple_double("./._src")]
    entries += [folder("./src/"), apple_double("./src/._main.c")]
    entries += [replace(SOURCE, path="./src/main.c")]
    about = "macOS tar: ._ companions are dropped (libarchive on Linux unpacks them)"
    yield accept("macos.tar.gz", about, gz(pax(entries)), [README, SOURCE])

    size, offset, data = 3 * MIB, MIB, noise(4096)
    entries = [Entry("disk.img", (bytes(offset) + data).ljust(size, b"\0"))]
    about = "sparse file with a hole at each end (libarchive's data blocks stop short)"
    sparse = ("disk.img", size, offset, data)
    yield accept("sparse-gnu.tar", f"GNU {about}", gnu_sparse_tar(*sparse), entries)
    yield accept("sparse-pax.tar", f"pax {about}", pax_sparse_tar(*sparse), entries)


def zip_formats() -> Iterator[Accepted]:
    yield plain_zip("stored.zip", "no compression", PROJECT, ZipStyle(method=STORED))
    about = "deflate; the exec bit and the link are in the central directory, unseen from a pipe"
    yield plain_zip("deflate.zip", about, [*PROJECT, symlink("main.c", "src/main.c")])
    yield plain_zip("zip64.zip", "zip64 sizes and end records", PROJECT, ZipStyle(zip64=True))
    yield plain_zip("streamed.zip", "sizes in data descriptors", PROJECT, ZipStyle(streamed=True))
    entries = named("文档/说明.md", "Ünï/🙂.txt")
    about = "names flagged as UTF-8 (libarchive gives no name in the C locale)"
    yield plain_zip("utf8-flag.zip", about, entries, ZipStyle(utf8_flag=True))

    entries = [README, folder("src/"), SOURCE, *named("src/deep/er.txt")]
    yield plain_zip("windows.zip", "backslash separators and no modes", entries, WINDOWS_ZIP)
    about = "CP437 names become UTF-8 (libarchive keeps the raw bytes, and then the backslashes)"
    yield plain_zip("windows-cp437.zip", about, named("café.txt", "Übung/größe.txt"), WINDOWS_ZIP)

    kept = under("demo/", [README, SCRIPT, *named("日本語.txt")])
    metadata = under("__MACOSX/", [apple_double("._demo"), apple_double("demo/._README.md")])
    about = "Finder zip: unflagged UTF-8 names; __MACOSX is dropped (libarchive on Linux keeps it)"
    yield accept("macos.zip", about, zipped(kept + metadata, ZipStyle(streamed=True)), kept)


def project_shapes(outside: Path) -> Iterator[Accepted]:
    yield plain_tar("dot-slash.tar", "./ before every name, from `tar c .`", under("./", PROJECT))
    yield plain_tar("no-folders.tar", "no entries for folders", named("a/b/c/d.txt", "a/e.txt"))
    yield plain_tar("empty-folder.tar", "an empty project: only ./", [folder("./")])
    yield plain_tar("no-entries.tar", "an empty project: only the end marker", [])
    about = "an empty project: only the end record (libarchive's seekable reader rejects it)"
    yield plain_zip("no-entries.zip", about, [])

    entries = [Entry("pkg/__init__.py"), Entry("dos.txt", b"\xef\xbb\xbfone\r\ntwo\r\nno end")]
    entries += [Entry("bytes.bin", bytes(range(256))), Entry("zeros.bin", bytes(4 * BLOCK))]
    entries += [Entry("inner.zip", zipped(PROJECT)), Entry(".gitkeep")]
    yield plain_tar("contents.tar", "empty, CRLF and binary files, and a zip left packed", entries)

    modes = (0o400, 0o444, 0o600, 0o555, 0o700, 0o777)
    entries = [Entry(f"mode-{mode:o}", b"x\n", mode) for mode in modes]
    yield plain_tar("modes.tar", "read-only, private and executable files", entries)
    entries = [folder("mod/", 0o555), folder("mod/v1/", 0o555), Entry("mod/v1/a.go", b"x\n", 0o444)]
    yield plain_tar("read-only-folders.tar", "read-only folders; bites only without root", entries)
    entries = [folder("bin/", 0o3775), Entry("bin/user", b"u\n", 0o4755)]
    entries += [Entry("bin/group", b"g\n", 0o2755)]
    about = "setuid and setgid are dropped and exec stays (bsdtar as root keeps them)"
    yield plain_tar("setuid.tar", about, entries)

    entries = [*PROJECT, symlink("lib", "src"), symlink("src/README", "../README.md")]
    entries += [symlink("loop", "loop")]
    yield plain_tar("symlinks.tar", "in-tree links to a file, a folder and itself", entries)
    entries = [symlink(".venv/bin/python3", "/usr/bin/python3"), symlink("gone", "../../nowhere")]
    entries += [symlink(".venv/bin/python", "python3"), symlink("data", str(outside))]
    entries += [symlink("notes.txt", f"{outside}/canary.txt")]
    yield plain_tar("virtualenv.tar", "absolute and dangling links: kept, never followed", entries)
    entries = [*under("./", PROJECT), hardlink("./copy.c", "./src/main.c")]
    entries += [replace(hardlink("./src/make.sh", "./build.sh"), mode=SCRIPT.mode)]
    yield plain_tar("hard-links.tar", "in-tree hard links", entries)

    entries = [Entry("a", b"the first, longer text\n", 0o755), Entry("b", b"old\n")]
    entries += [hardlink("b-twin", "b"), Entry("a", b"second\n"), Entry("b", b"new\n")]
    about = "the last entry of a path wins, and an earlier hard link keeps the old bytes"
    yield plain_tar("same-path-twice.tar", about, entries)
    entries = [symlink("config", f"{outside}/canary.txt"), Entry("config", b"a file now\n")]
    yield plain_tar("file-replaces-link.tar", "a later file replaces the link itself", entries)


def unusual_names() -> Iterator[Accepted]:
    entries = named("with space.txt", " edges ", "new\nline", "tab\there", "-rf", "--help/-")
    entries += named('say "hi"', "back\\slash", "100%s*?", "..two", "two..", "...", "12:30.log")
    about = "spaces, newlines, dashes, quotes, dots and a backslash are plain characters in a tar"
    yield plain_tar("odd-names.tar", about, entries)
    entries = named("Makefile", "makefile", "Docs/a.md", "docs/a.md")
    yield plain_tar("case-twins.tar", "names that differ only in case", entries)
    entries = named("caf\udce9.txt", "\udcdcbung/a.txt")
    yield plain_tar("latin1-names.tar", "Latin-1 names keep their bytes", entries)
    yield plain_tar("nfc-nfd-gnu.tar", "NFC and NFD spellings stay two files", NFC_AND_NFD)
    about = "the same in pax headers (libarchive in a UTF-8 locale turns NFD to NFC: one is lost)"
    yield accept("nfc-nfd-pax.tar", about, pax(NFC_AND_NFD), NFC_AND_NFD)
    entries = named("d/" * (MAX_LEVELS - 1) + "f", "n" * MAX_COMPONENT)
    yield plain_tar("at-the-limits.tar", "128 levels, and a name of 255 bytes", entries)


def accepted_cases(outside: Path) -> list[Accepted]:
    """Some hold links to `outside`, a folder with canary.txt that no archive may change."""
    return [*tar_formats(), *zip_formats(), *project_shapes(outside), *unusual_names()]
