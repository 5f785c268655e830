"""A zip of one JSON document and the arrays and tables it refers to. Nothing is pickled."""

import json
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from cpu_fallback.threads import thread_map

DOCUMENT = "space.json"
# In the document, `{MEMBER: name}` stands for the array or table of that name. No key of ours
# or of a user's can be this one, as names never hold a NUL.
MEMBER = "\0member"
# Members start on a multiple of this, so that an array can be used where it lies.
ALIGNMENT = 64
# A member's own header, which ends in the lengths of the name and extra fields that follow it.
_HEADER = struct.Struct("<26xHH")
# An extra field's id and length. The id is the usual one for padding.
_FIELD, _PADDING, _ZIP64_FIELD_BYTES = struct.Struct("<HH"), 0xD935, 20


def write_archive(path: Path, document: dict[str, Any]) -> None:
    """`document` holds what JSON does, and arrays and frames."""
    with path.open("wb") as file, ZipFile(file, "w") as archive:

        def store(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            is_table = isinstance(value, pd.DataFrame)
            name = f"{len(archive.filelist)}.{'parquet' if is_table else 'npy'}"
            with archive.open(_aligned(name, file.tell()), "w", force_zip64=True) as member:
                if is_table:
                    table = pa.Table.from_pandas(value, preserve_index=False)
                    pq.write_table(table.replace_schema_metadata(), member)
                else:
                    np.save(member, value, allow_pickle=False)
            return {MEMBER: name}

        text = json.dumps(document, default=store, indent=1)
        archive.writestr(ZipInfo(DOCUMENT), text)


def read_head(file: BinaryIO) -> dict[str, Any]:
    """The document alone, with the names of its members in their places."""
    with _opened(file) as archive:
        return json.loads(archive.read(DOCUMENT))


def read_archive(file: BinaryIO, *, mapped: bool) -> dict[str, Any]:
    """The document with its members, which are all checked against their CRCs first."""
    file.seek(0)
    whole = np.asarray(np.memmap(file, mode="c")) if mapped else np.fromfile(file, np.uint8)
    with _opened(file) as archive:
        largest_first = sorted(archive.filelist, key=lambda info: -info.file_size)
        found = thread_map(lambda info: (info.filename, _checked(whole, info)), largest_first)
        members = dict(found)

        def fetch(entry: dict[str, Any]) -> Any:
            if MEMBER not in entry:
                return entry
            name = entry[MEMBER]
            if name.endswith(".parquet"):
                # A copy, as Arrow may go on referring to the bytes that it read.
                source = pq.ParquetFile(pa.BufferReader(members[name].tobytes()))
                return source.read(use_threads=False).to_pandas(use_threads=False)
            with archive.open(name) as member:
                np.lib.format.read_magic(member)
                shape, by_column, kind = np.lib.format.read_array_header_1_0(member)
                values = members[name][member.tell() :].view(kind)
            return np.require(values.reshape(shape, order="F" if by_column else "C"), None, "A")

        return json.loads(members[DOCUMENT].tobytes(), object_hook=fetch)


def _aligned(name: str, position: int) -> ZipInfo:
    info = ZipInfo(name)
    padding = -(position + _HEADER.size + len(name) + _FIELD.size + _ZIP64_FIELD_BYTES) % ALIGNMENT
    info.extra = _FIELD.pack(_PADDING, padding) + bytes(padding)
    return info


def _opened(file: BinaryIO) -> ZipFile:
    """Members are stored as they are, so nothing can unpack to more than the file."""
    archive = ZipFile(file)
    if any(info.compress_type != ZIP_STORED for info in archive.filelist):
        raise BadZipFile("its members are compressed")
    if sum(info.file_size for info in archive.filelist) > file.seek(0, 2):
        raise BadZipFile("its members overlap")
    return archive


def _checked(whole: NDArray[np.uint8], info: ZipInfo) -> NDArray[np.uint8]:
    start = (
        info.header_offset + _HEADER.size + sum(_HEADER.unpack_from(whole.data, info.header_offset))
    )
    content = whole[start : start + info.file_size]
    if zlib.crc32(content.data) != info.CRC:
        raise BadZipFile(f"bad CRC for {info.filename}")
    return content
