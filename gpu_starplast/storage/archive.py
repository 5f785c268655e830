"""A zip of one JSON document and the arrays and tables it refers to. Nothing is pickled."""

import io
import json
import os
import struct
import weakref
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from cpu_fallback.threads import thread_map
from gpu_starplast.numerics.pairs import spans

DOCUMENT = "space.json"
# In the document, `{MEMBER: name}` stands for the array or table of that name. No key of ours
# or of a user's can be this one, as names never hold a NUL.
MEMBER = "\0member"
# Bytes read at a time, which are then still in the processor's cache for their CRC.
BLOCK = 2**20
# A member's own header, which ends in the lengths of the name and extra fields that follow it.
_HEADER = struct.Struct("<26xHH")
# NumPy parses an array's header with `ast`, which can fail when two threads use it at once.
_PARSING = Lock()


def write_archive(path: Path, document: dict[str, Any]) -> None:
    """`document` holds what JSON does, and arrays and frames."""
    # Models share arrays, which are written once. Holding each keeps its id from being reused.
    written: dict[int, tuple[Any, str]] = {}
    with ZipFile(path, "w") as archive:

        def store(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if id(value) in written:
                return {MEMBER: written[id(value)][1]}
            is_table = isinstance(value, pd.DataFrame)
            name = f"{len(archive.filelist)}.{'parquet' if is_table else 'npy'}"
            with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                if is_table:
                    table = pa.Table.from_pandas(value, preserve_index=False)
                    pq.write_table(table.replace_schema_metadata(), member)
                else:
                    np.save(member, value, allow_pickle=False)
            written[id(value)] = value, name
            return {MEMBER: name}

        text = json.dumps(document, default=store, indent=1)
        archive.writestr(ZipInfo(DOCUMENT), text)


@dataclass(frozen=True)
class Member:
    """An array or table that has not been read."""

    name: str


class Archive:
    """An open file, whose members are read on demand and checked against their CRCs.

    They are copied, not mapped: a mapped file that is written over kills the process, whereas a
    member that has changed since the file was opened merely fails its check.
    """

    def __init__(self, path: Path) -> None:
        self._file, self._lock = path.open("rb", buffering=0), Lock()
        self.close = weakref.finalize(self, self._file.close)
        infos = ZipFile(self._file).filelist
        # Members are stored as they are, so nothing can unpack to more than the file.
        if any(info.compress_type != ZIP_STORED for info in infos):
            raise BadZipFile("its members are compressed")
        if sum(info.file_size for info in infos) > self._file.seek(0, os.SEEK_END):
            raise BadZipFile("its members overlap")
        self._infos = {info.filename: info for info in infos}

    def document(self) -> dict[str, Any]:
        """With a `Member` in the place of each array and table."""
        return json.loads(
            self._bytes(DOCUMENT).tobytes(),
            object_hook=lambda entry: Member(entry[MEMBER]) if MEMBER in entry else entry,
        )

    def read(self, part: Any) -> Any:
        """Any part of the document, with its members read."""
        names: list[str] = []
        _with_members(part, lambda member: names.append(member.name))
        names = list(dict.fromkeys(names))
        found = dict(zip(names, thread_map(self._member, names), strict=True))
        return _with_members(part, lambda member: found[member.name])

    def _member(self, name: str) -> Any:
        content = self._bytes(name)
        if name.endswith(".parquet"):
            source = pq.ParquetFile(pa.BufferReader(content.tobytes()))
            return source.read(use_threads=False).to_pandas(use_threads=False)
        head = io.BytesIO(content[: 2**12].tobytes())
        np.lib.format.read_magic(head)
        with _PARSING:
            shape, by_column, kind = np.lib.format.read_array_header_1_0(head)
        return content[head.tell() :].view(kind).reshape(shape, order="F" if by_column else "C")

    def _bytes(self, name: str) -> NDArray[np.uint8]:
        info, header, crc = self._infos[name], np.zeros(_HEADER.size, np.uint8), 0
        self._read_into(header.data, info.header_offset)
        start = info.header_offset + _HEADER.size + sum(_HEADER.unpack(header.data))
        content = np.empty(info.file_size, np.uint8)
        for part in spans(len(content), BLOCK):
            self._read_into(content[part].data, start + part.start)
            crc = zlib.crc32(content[part].data, crc)
        if crc != info.CRC:
            raise BadZipFile(f"bad CRC for {name}")
        return content

    def _read_into(self, block: memoryview, position: int) -> None:
        # Threads and forked processes share the file's position. Windows has only the former.
        if hasattr(os, "preadv"):
            count = os.preadv(self._file.fileno(), [block], position)
        else:
            with self._lock:
                self._file.seek(position)
                count = self._file.readinto(block)
        if count != len(block):
            raise BadZipFile("it ends too soon")


def _with_members(part: Any, replacement: Callable[[Member], Any]) -> Any:
    if isinstance(part, dict):
        return {key: _with_members(value, replacement) for key, value in part.items()}
    if isinstance(part, list):
        return [_with_members(value, replacement) for value in part]
    return replacement(part) if isinstance(part, Member) else part
