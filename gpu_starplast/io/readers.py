"""Reading an input for the use that it was given for: as a layer, a table or a standard."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gpu_starplast.dataset.cells import distinct
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.entries import LayerEntry
from gpu_starplast.io.formats.base.declared_tables import grouped
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions, TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes, ParsedInput, SetList
from gpu_starplast.io.formats.base.sets import LARGEST_SET, shared_set_edges
from gpu_starplast.io.formats.edge_list import EDGE_LIST, is_matrix
from gpu_starplast.io.formats.gene_table import GENE_TABLE
from gpu_starplast.io.formats.registry import Opened
from gpu_starplast.io.formats.set_table import SET_TABLE, is_set_table, pair_columns
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable
from gpu_starplast.names import suggest

P = TypeVar("P", bound=ParsedInput)
PLAIN_FORMATS = (EDGE_LIST, GENE_TABLE, SET_TABLE)
_GIVEN_WITH = {
    "edges": "--edges",
    "genes": "--table",
    "sets": "--known, or with --edges as evidence",
}


def read_layer(opened: Opened, entry: LayerEntry, known: KnownGenes) -> list[ParsedInput]:
    """The edge lists of a layer's entry; for orthogroups, also each gene's group."""

    def read(table: RawTable, found: Format) -> list[ParsedInput]:
        if found.holds == "genes":
            raise _other_use(table, found)
        if found is EDGE_LIST and not (entry.format or entry.genes):
            found = SET_TABLE if entry.members or entry.set or is_set_table(table) else found
        largest = entry.largest_set or LARGEST_SET
        parts = found.read(table, entry, known)
        return [shared_set_edges(p, largest) if isinstance(p, SetList) else p for p in parts]

    return _read_each(opened, EDGE_LIST, read)


def read_experiment(opened: Opened, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    """The gene rows of a table's entry."""

    def read(table: RawTable, found: Format) -> list[GeneRows]:
        if found.holds != "genes" and not found.gives_groups:
            raise _other_use(table, found)
        rows = [each for each in found.read(table, options, known) if isinstance(each, GeneRows)]
        if not all(len(each.names) for each in rows):
            raise InputError(" ".join([f"{table.origin} names no genes.", *table.notes]))
        return rows

    return _read_each(opened, GENE_TABLE, read)


def read_standard(opened: Opened, options: EdgeOptions, genes: Genes) -> list[ParsedInput]:
    """The sets, or the known pairs, of a standard's entry."""

    def read(table: RawTable, found: Format) -> list[ParsedInput]:
        if found.holds == "genes":
            raise _other_use(table, found)
        stated = options
        if found is SET_TABLE and not (options.format or options.members or options.set):
            if ends := options.genes or pair_columns(table, genes):
                stated = replace(options, genes=ends)
            found = EDGE_LIST if ends or is_matrix(table) else found
        parts = found.read(table, stated, lambda: genes)
        return [each for each in parts if not isinstance(each, GeneRows)]

    return _read_each(opened, SET_TABLE, read)


def read_aliases(opened: Opened) -> GeneRows:
    """The names in a names file, or in a plain table of `alias, gene_id`."""
    table, found = max(opened, key=lambda each: len(each[0]))
    if found:
        (rows,) = read_experiment([(table, found)], TableOptions(), lambda: None)
        return replace(
            rows, columns=[], values=rows.values[:0], labels={}, group="", is_names_file=True
        )
    if table.cells.num_columns < 2:
        raise InputError(f"{table.origin} needs two columns: alias and gene_id.")
    alias = table.column("alias(es)?|synonyms?") or table.names[0]
    others = [name for name in table.names if name != alias]
    ids, codes = distinct(table.text(next(iter(headings.ranked(others, headings.ID)), others[0])))
    return GeneRows(
        origin=table.origin,
        names=ids,
        synonyms=grouped(table.text(alias), codes, len(ids)),
        values=np.empty((0, len(ids)), np.float32),
        is_names_file=True,
        notes=table.notes,
    )


def choose_part(name: str, parts: list[P], wanted: str | None) -> list[P]:
    """The channel or sheet that an entry's `part` names, or all of them."""
    chosen = [each for each in parts if wanted in (None, each.part)]
    if wanted is not None and not chosen:
        hint = suggest(wanted, [each.part for each in parts if each.part])
        raise InputError(f"Layer {name}: its file has no part {wanted!r}. {hint}")
    return chosen


def _other_use(table: RawTable, found: Format) -> InputError:
    return InputError(
        f"{table.origin.partition(', ')[0]} holds {found.holds} ({found.title}). "
        f"Give it with {_GIVEN_WITH[found.holds]}; or set format in a manifest."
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
        named = [f"{table.origin.partition(', ')[0]}: read as {found.title}."]
        for each in new:
            each.notes = named * (found not in PLAIN_FORMATS) + table.notes + each.notes
            each.choices = (
                ({} if found in PLAIN_FORMATS else {"format": found.name})
                | table.choices
                | each.choices
            )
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
