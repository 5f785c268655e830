"""OrthoFinder's Orthogroups.tsv: a row for each orthogroup and a column for each species."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, flags, matches, tidy
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import FormatOptions
from gpu_starplast.io.formats.base.parsed import (
    SEVERAL,
    GeneRows,
    KnownGenes,
    ParsedInput,
)
from gpu_starplast.io.formats.base.sets import set_list
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable

_NOT_SPECIES = "og|genetreeparentclade"


def _recognises(table: RawTable) -> bool:
    names = table.names[:50]
    group = _group_column(table)
    if not group or len(names) < 2 or headings.ranked(names, headings.ID):
        return False
    if group == names[0]:
        return not table.holds_numbers(names[1])
    # A table of genes may have such a column too, but repeats groups and names one gene a row.
    first = tidy(_plain_column(table, (_species(table) or names)[0]))
    uneven = first.null_count > 0 or matches(first, SEVERAL).any()
    once_each = all(len(pc.unique(c)) == len(c) for c in (table.cells[group], first.drop_null()))
    return bool(uneven and once_each) and not any(map(table.holds_numbers, names))


def _group_column(table: RawTable) -> str:
    return next(iter(headings.ranked(table.names, [headings.ORTHOGROUP])), "")


def _species(table: RawTable) -> list[str]:
    group = _group_column(table) or table.names[0]
    return [n for n in table.names if n != group and not headings.means(n, _NOT_SPECIES)]


def _read(table: RawTable, options: FormatOptions, known: KnownGenes) -> list[ParsedInput]:
    """The orthogroup of each gene of one species: the one named, or that of the known genes."""
    species = sorted(_species(table))  # capitals first, as OrthoFinder orders them
    if options.species is not None:
        species = [table.find(options.species)]
    if not species:
        raise InputError(f"{table.origin} has no column of a species' genes.")
    lists = {name: pc.split_pattern(_plain_column(table, name), ",") for name in species}
    chosen = species[0]
    if len(species) > 1 and (genes := known()):
        chosen = max(species, key=lambda name: (genes.match(lists[name].flatten()) >= 0).sum())
    if len(species) > 1:
        table.note(f"read {chosen} of its {len(species)} species. Set species to read another.")
    names = tidy(lists[chosen].flatten())
    groups = _plain_column(table, _group_column(table) or table.names[0])
    groups = tidy(groups).take(lists[chosen].value_parent_indices())
    kept = flags(names.is_valid()) & flags(groups.is_valid())
    rows = GeneRows(
        origin=table.origin,
        names=names.filter(kept),
        values=np.empty((0, int(kept.sum())), np.float32),
        labels={"orthogroup": groups.filter(kept)},
        group="orthogroup",
        choices={"species": chosen},
    )
    sets = set_list(table.origin, rows.labels["orthogroup"], rows.names)
    return [replace(sets, choices=rows.choices), rows]


def _plain_column(table: RawTable, name: str) -> pa.Array:
    return as_text(table.cells[name]).cast(pa.large_string())


ORTHOFINDER = Format(
    name="orthofinder",
    title="OrthoFinder's orthogroups",
    holds="sets",
    recognises=_recognises,
    read=_read,
    needs_genes=True,
    gives_groups=True,
)
