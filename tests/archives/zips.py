"""Writes zips by hand, because zipfile tidies names and cannot encrypt."""

import stat
import struct
import tarfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from archives.entries import MIB, Entry, noise

DOS_TIME, DOS_DATE = 0xB1AA, 0x576E  # MTIME as a zip stores it
STORED, DEFLATE = 0, 8


@dataclass(frozen=True)
class ZipStyle:
    method: int = DEFLATE
    windows: bool = False  # backslashes, CP437 names and no modes
    utf8_flag: bool = False
    streamed: bool = False  # sizes follow the data
    zip64: bool = False
    password: bytes = b""


@dataclass(frozen=True)
class ZipBody:
    packed: bytes
    size: int
    crc: int


def zip_encrypt(data: bytes, password: bytes) -> bytes:
    """The traditional PKWARE cipher of `zip -e`."""
    keys = [0x12345678, 0x23456789, 0x34567890]

    def crc_step(state: int, byte: int) -> int:
        return zlib.crc32(bytes([byte]), state ^ 0xFFFFFFFF) ^ 0xFFFFFFFF

    def mix(byte: int) -> None:
        keys[0] = crc_step(keys[0], byte)
        keys[1] = ((keys[1] + (keys[0] & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
        keys[2] = crc_step(keys[2], keys[1] >> 24)

    for byte in password:
        mix(byte)
    output = bytearray()
    for byte in data:
        key = keys[2] | 2
        output.append(byte ^ (key * (key ^ 1) >> 8 & 0xFF))
        mix(byte)
    return bytes(output)


def zip_body(entry: Entry, style: ZipStyle) -> ZipBody:
    data = entry.target.encode() or entry.data
    crc = zlib.crc32(data)
    packed = zlib.compress(data, wbits=-15) if style.method == DEFLATE else data
    if style.password:
        packed = zip_encrypt(noise(11) + bytes([crc >> 24]) + packed, style.password)
    return ZipBody(packed, len(data), crc)


def zeros_zip_body(size: int) -> ZipBody:
    """Whole mebibytes of zeros, made by repeating one deflate block."""
    zeros, crc = bytes(MIB), 0
    packer = zlib.compressobj(9, wbits=-15)
    block = packer.compress(zeros) + packer.flush(zlib.Z_FULL_FLUSH)
    for _ in range(size // MIB):
        crc = zlib.crc32(zeros, crc)
    return ZipBody(block * (size // MIB) + packer.flush(), size, crc)


def zip_member(entry: Entry, body: ZipBody, style: ZipStyle, offset: int) -> tuple[bytes, bytes]:
    """Return a member's local record and its central directory record."""
    file_types = {tarfile.DIRTYPE: stat.S_IFDIR, tarfile.SYMTYPE: stat.S_IFLNK}
    file_type = file_types.get(entry.kind, stat.S_IFREG)
    if style.windows:
        name = entry.path.replace("/", "\\").encode("cp437")
        made_by, attributes = 20, 0x10 if file_type == stat.S_IFDIR else 0x20
    else:
        name = entry.path.encode()
        made_by, attributes = 3 << 8 | 45, (file_type | entry.mode) << 16

    sizes, extra = (len(body.packed), body.size), b""
    if style.zip64:
        sizes = (0xFFFFFFFF, 0xFFFFFFFF)
        extra = struct.pack("<HHQQ", 1, 16, body.size, len(body.packed))
    flags = bool(style.password) | style.streamed << 3 | style.utf8_flag << 11
    start = struct.pack("<5H", 45 if style.zip64 else 20, flags, style.method, DOS_TIME, DOS_DATE)
    totals = struct.pack("<3I", body.crc, *sizes)
    lengths = struct.pack("<2H", len(name), len(extra))

    early, late = (bytes(12), b"PK\7\x08" + totals) if style.streamed else (totals, b"")
    local = b"PK\3\4" + start + early + lengths + name + extra + body.packed + late
    central = b"PK\1\2" + struct.pack("<H", made_by) + start + totals + lengths
    return local, central + struct.pack("<3H2I", 0, 0, 0, attributes, offset) + name + extra


def zip_of_bodies(members: Sequence[tuple[Entry, ZipBody]], style: ZipStyle) -> bytes:
    records = directory = end = b""
    for entry, body in members:
        local, central = zip_member(entry, body, style, len(records))
        records += local
        directory += central
    totals = (len(members), len(members), len(directory), len(records))
    if style.zip64:
        end = b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, 45, 45, 0, 0, *totals)
        end += b"PK\6\7" + struct.pack("<IQI", 0, len(records) + len(directory), 1)
        totals = (0xFFFF, 0xFFFF, 0xFFFFFFFF, 0xFFFFFFFF)
    return records + directory + end + b"PK\5\6" + struct.pack("<4H2IH", 0, 0, *totals, 0)


PLAIN_ZIP = ZipStyle()
WINDOWS_ZIP = ZipStyle(windows=True)


def zipped(entries: Sequence[Entry], style: ZipStyle = PLAIN_ZIP) -> bytes:
    return zip_of_bodies([(entry, zip_body(entry, style)) for entry in entries], style)
