"""A zip of one JSON document and the arrays and tables it refers to. Nothing is pickled."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

DOCUMENT = "space.json"
# In the document, `{MEMBER: name}` stands for the array or table of that name. No key of ours
# or of a user's can be this one, as names never hold a NUL.
MEMBER = "\0member"


def write_archive(path: Path, document: dict[str, Any]) -> None:
    """`document` holds what JSON does, and arrays and frames."""
    with ZipFile(path, "w") as archive:

        def store(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            is_table = isinstance(value, pd.DataFrame)
            name = f"{len(archive.filelist)}.{'parquet' if is_table else 'npy'}"
            with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                if is_table:
                    table = pa.Table.from_pandas(value, preserve_index=False)
                    pq.write_table(table.replace_schema_metadata(), member)
                else:
                    np.save(member, value, allow_pickle=False)
            return {MEMBER: name}

        text = json.dumps(document, default=store, indent=1)
        archive.writestr(ZipInfo(DOCUMENT), text)


def read_document(archive: ZipFile, *, members: bool) -> dict[str, Any]:
    """With `members`, every array and table is read and checked against its CRC."""
    size = Path(archive.filename or "").stat().st_size
    # Members are stored as they are, so nothing can unpack to more than the file.
    if sum(member.file_size for member in archive.filelist) > size:
        raise BadZipFile("its members are compressed")

    def fetch(entry: dict[str, Any]) -> Any:
        if not members or MEMBER not in entry:
            return entry
        with archive.open(entry[MEMBER]) as member:
            if entry[MEMBER].endswith(".parquet"):
                table = pq.ParquetFile(pa.BufferReader(member.read())).read(use_threads=False)
                return table.to_pandas(use_threads=False)
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):
                raise BadZipFile(f"{entry[MEMBER]} is longer than its array")
            return array

    return json.loads(archive.read(DOCUMENT), object_hook=fetch)
