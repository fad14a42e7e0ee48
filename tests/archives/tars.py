"""Writes tars of each dialect, and compresses them."""

import bz2
import gzip
import lzma
import shutil
import struct
import subprocess
import tarfile
import zlib
from collections.abc import Sequence

from archives.entries import MIB, MTIME, Entry

BLOCK = tarfile.BLOCKSIZE
TAR_END = bytes(2 * BLOCK)


def tar_header(entry: Entry, size: int, dialect: int = tarfile.GNU_FORMAT) -> bytes:
    info = tarfile.TarInfo(entry.path)
    info.type, info.mode, info.linkname = entry.kind, entry.mode, entry.target
    info.size, info.mtime, info.pax_headers = size, MTIME, entry.pax
    info.uid = info.gid = 1000
    return info.tobuf(dialect, "utf-8", "surrogateescape")


def padded(data: bytes, unit: int = BLOCK) -> bytes:
    return data + bytes(-len(data) % unit)


def tar_members(entries: Sequence[Entry], dialect: int = tarfile.GNU_FORMAT) -> bytes:
    return b"".join(tar_header(e, len(e.data), dialect) + padded(e.data) for e in entries)


def tar(entries: Sequence[Entry], dialect: int = tarfile.GNU_FORMAT) -> bytes:
    return padded(tar_members(entries, dialect) + TAR_END, tarfile.RECORDSIZE)


def pax(entries: Sequence[Entry]) -> bytes:
    return tar(entries, tarfile.PAX_FORMAT)


def patched_header(header: bytes, offset: int, value: bytes) -> bytes:
    """Overwrite part of a tar header and mend its checksum."""
    block = bytearray(header)
    block[offset : offset + len(value)] = value
    block[148:156] = b" " * 8
    # The sum of the bytes, from Adler-32's low half: many times faster than sum().
    block[148:155] = b"%06o\0" % ((zlib.adler32(block) & 0xFFFF) - 1)
    return bytes(block)


def gnu_sparse_tar(path: str, size: int, offset: int, data: bytes) -> bytes:
    """One run of data between two holes, as `tar --sparse` writes it."""
    header = tar_header(Entry(path, kind=tarfile.GNUTYPE_SPARSE), len(data))
    runs = b"%011o\0" * 4 % (offset, len(data), size, 0)
    header = patched_header(header, 386, runs)
    return patched_header(header, 483, b"%011o\0" % size) + padded(data) + TAR_END


def pax_sparse_tar(path: str, size: int, offset: int, data: bytes) -> bytes:
    """The same in the pax 1.0 sparse form, which bsdtar writes unasked."""
    runs = padded(b"2\n%d\n%d\n%d\n0\n" % (offset, len(data), size))
    fields = {"major": "1", "minor": "0", "name": path, "realsize": str(size)}
    headers = {f"GNU.sparse.{key}": value for key, value in fields.items()}
    return pax([Entry(f"GNUSparseFile.0/{path}", runs + data, pax=headers)])


def gz(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=6, mtime=0)


def zst(data: bytes) -> bytes:
    """Compress with the zstd program; without it, write a valid frame of one raw block."""
    if program := shutil.which("zstd"):
        return subprocess.run([program, "-qc"], input=data, capture_output=True, check=True).stdout
    frame_header = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data))
    return frame_header + (len(data) << 3 | 1).to_bytes(3, "little") + data


def zeros_tar_bz2(sizes: Sequence[int]) -> bytes:
    """Files of zeros, made by repeating one compressed stream."""
    chunk = 8 * MIB
    stream = bz2.compress(bytes(chunk))
    archive = b""
    for number, size in enumerate(sizes):
        archive += bz2.compress(tar_header(Entry(f"zeros{number}.bin"), size))
        archive += stream * (size // chunk) + bz2.compress(bytes(size % chunk))
    return archive + bz2.compress(TAR_END)


def crowded_tar_xz(count: int) -> bytes:
    """Empty files, a thousand to a folder."""
    template = tar_header(Entry("x"), 0)
    packer = lzma.LZMACompressor(preset=0)
    names = (b"%03d/%03d" % divmod(number, 1000) for number in range(count))
    parts = [packer.compress(patched_header(template, 0, name)) for name in names]
    return b"".join(parts) + packer.compress(TAR_END) + packer.flush()
