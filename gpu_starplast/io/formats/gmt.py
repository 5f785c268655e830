"""GMT: a set on each line, as its name, a description and its genes."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.io.formats.base.format import Format, has_suffix
from gpu_starplast.io.formats.base.options import FormatOptions
from gpu_starplast.io.formats.base.parsed import KnownGenes, SetList
from gpu_starplast.io.formats.base.sets import listed_sets, row_names
from gpu_starplast.io.tables.delimited import ragged_rows
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.table import RawTable

# Enrichr's libraries are .txt files, with no description, or with "na" or an address for one.
_SET_LINE = re.compile(r"[^\t]+\t(https?://\S+|na)?(\t[A-Za-z][^\s]*)+\s*")


def _claims(data: Any) -> bool:
    if not isinstance(data, File) or has_suffix(".gmt")(data):
        return isinstance(data, File)
    lines = [*filter(str.strip, data.head.splitlines()[:-1])]  # The last may be cut short.
    ragged = len({line.count("\t") for line in lines}) > 1
    return ragged and all(map(_SET_LINE.fullmatch, lines))


def _load(file: File, origin: str) -> list[RawTable]:
    # A set's name may start with any character, so only its lack of genes tells a comment.
    rows = [row for _, row in ragged_rows(file, ";,") if any(row[2:])]
    cells = {
        "name": pa.array([row[0] for row in rows], pa.string()),
        "description": pa.array([row[1] for row in rows], pa.string()),
        "genes": pa.array([row[2:] for row in rows], pa.list_(pa.string())),
    }
    return [RawTable(origin, pa.table(cells))]


def _read(table: RawTable, options: FormatOptions, known: KnownGenes) -> list[SetList]:
    lists = table.cells["genes"].combine_chunks()
    genes = pc.replace_substring_regex(lists.values, r",\d+\.\d+$", "")  # Enrichr's "TP53,1.0"
    members = pa.ListArray.from_arrays(lists.offsets, genes)
    return [listed_sets(table, row_names(table, "name", "description"), members)]


GMT = Format(name="gmt", title="GMT", holds="sets", claims=_claims, load=_load, read=_read)
