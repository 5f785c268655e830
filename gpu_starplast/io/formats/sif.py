"""Cytoscape's SIF: `source type target...` on each line, and a layer for each type."""

import re

import pyarrow as pa

from gpu_starplast.dataset import limits
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format, has_suffix
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes, shared_names
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.delimited import ragged_rows
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.layout import COMMENT
from gpu_starplast.io.tables.table import RawTable

MOST_TYPES = 30  # twice Pathway Commons'; more means that the middle column holds something else


def _load(file: File, origin: str) -> list[RawTable]:
    """A table of pairs for each type of edge."""
    lone, count = 0, 0
    ends: dict[str, tuple[list[str], list[str]]] = {}
    for line, row in ragged_rows(file, " ,;"):
        row = [cell for cell in row if cell]
        if not row or re.match(COMMENT, row[0]):
            continue
        if len(row) == 1:
            lone += 1
        elif len(row) == 2:
            raise InputError(f"{origin}, line {line}: SIF needs a source, a type and a target.")
        elif count or not headings.means(row[1], "(edge|interaction)?type|interaction"):
            sources, targets = ends.setdefault(row[1].lower(), ([], []))
            sources += [row[0]] * (len(row) - 2)
            targets += row[2:]
            limits.ROWS.check(count := count + len(row) - 2, origin)
            if len(ends) > MOST_TYPES:
                raise InputError(
                    f"{origin}, line {line}: over {MOST_TYPES} types of edge in the middle "
                    'column. If it is a plain edge list, rename it or set format = "edges".'
                )
    notes = [f"{origin}: lines with a node and no edge, left out: {lone:,}."] if lone else []
    return [
        RawTable(f"{origin}, {kind}", pa.table({"a": a, "b": b}), sheet=kind, notes=notes)
        for kind, (a, b) in sorted(ends.items())
    ]


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    names, a, b = shared_names(*table.cells.columns)
    return [EdgeList(origin=table.origin, names=names, a=a, b=b)]


SIF = Format(
    name="sif", title="SIF", holds="edges", claims=has_suffix(".sif"), load=_load, read=_read
)
