"""Reading an input for the use that it was given for: as a layer or as a table of genes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gpu_starplast.errors import InputError
from gpu_starplast.io.entries import LayerEntry
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes, ParsedInput, SetList
from gpu_starplast.io.formats.base.sets import LARGEST_SET, shared_set_edges
from gpu_starplast.io.formats.edge_list import EDGE_LIST
from gpu_starplast.io.formats.gene_table import GENE_TABLE
from gpu_starplast.io.formats.registry import Opened
from gpu_starplast.io.tables.table import RawTable

P = TypeVar("P", bound=ParsedInput)
_GIVEN_WITH = {"edges": "--edges", "genes": "--table", "sets": "--edges"}


def read_layer(opened: Opened, entry: LayerEntry, known: KnownGenes) -> list[ParsedInput]:
    """The edge lists of a layer's entry; for orthogroups, also each gene's group."""

    def read(table: RawTable, found: Format) -> list[ParsedInput]:
        if found.holds == "genes":
            raise _other_use(table, found)
        largest = entry.largest_set or LARGEST_SET
        parts = found.read(table, entry, known)
        return [shared_set_edges(p, largest) if isinstance(p, SetList) else p for p in parts]

    return _read_each(opened, EDGE_LIST, read)


def read_experiment(opened: Opened, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    """The gene rows of a table's entry."""

    def read(table: RawTable, found: Format) -> list[GeneRows]:
        parts = () if found.holds == "edges" else found.read(table, options, known)
        if rows := [each for each in parts if isinstance(each, GeneRows)]:
            return rows
        raise _other_use(table, found)

    return _read_each(opened, GENE_TABLE, read)


def _other_use(table: RawTable, found: Format) -> InputError:
    return InputError(
        f"{table.origin.partition(', ')[0]} holds {found.holds} ({found.title}). "
        f"Give it with {_GIVEN_WITH[found.holds]}."
    )


def _read_each(
    opened: Opened, plain: Format, read: Callable[[RawTable, Format], Sequence[P]]
) -> list[P]:
    """Read every sheet that can be read. One that cannot, such as a legend, gets a note."""
    parts: list[P] = []
    failures = []
    for table, recognised in opened:
        found = recognised or plain
        try:
            if not len(table):
                raise InputError(f"{table.origin} has no rows of data.")
            new = read(table, found)
        except InputError as error:
            failures.append(error)
            continue
        for each in new:
            each.notes = table.notes + each.notes
            if each.part:
                each.choices = {**each.choices, "part": each.part}
            if table.sheet:
                each.part = "_".join(filter(None, (table.sheet, each.part)))
                each.choices = {**each.choices, "part" if found.load else "sheet": table.sheet}
        parts += new
    if failures and not parts:
        raise InputError(" ".join(dict.fromkeys(map(str, failures[:3])))) from None
    for failure in failures:
        parts[0].notes.append(f"Left out: {failure}")
    return parts
