"""CORUM's tables of complexes, with the headings of any release."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, distinct, flags
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import KnownGenes, SetList
from gpu_starplast.io.formats.base.sets import listed_sets, member_lists, row_names
from gpu_starplast.io.tables.table import RawTable
from gpu_starplast.names import find_name, suggest

_MEMBERS = ("subunitsgenenames?", "subunitsuniprotids?", "subunitsentrezids?")


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[SetList]:
    genes = known()
    columns = [table.find(options.members)] if options.members else table.columns(*_MEMBERS)
    if not columns:
        raise InputError(f"{table.origin} lists no subunits. Set members in a manifest.")
    for name in columns:  # Early releases put interchangeable subunits in brackets.
        cells = pc.replace_substring_regex(table.text(name), r"\(([^()]*,[^()]*)\)", r"\1")
        table = replace(table, cells=table.cells.set_column(table.names.index(name), name, cells))
    lists = {name: member_lists(table, name).flatten() for name in columns}
    column = max(columns, key=lambda name: (genes.match(lists[name]) >= 0).sum() if genes else 0)
    if table.has("organism"):
        table = _one_organism(table, column, options.species, genes)
    names = row_names(table, table.column("complexid"), table.column("complexname"))
    return [listed_sets(table, names, member_lists(table, column))]


def _one_organism(
    table: RawTable, column: str, species: str | None, genes: Genes | None
) -> RawTable:
    """The complexes of the species asked for, or of the one with most known subunits."""
    written, codes = distinct(table.text(table.column("organism")))
    organisms = written.to_pylist()
    if species is None:
        members = member_lists(table, column)
        votes = np.ones(len(members.flatten()))
        if genes:
            # Mouse and human symbols differ only in letter case, so exact spellings count most.
            spellings = pa.concat_arrays([as_text(genes.table[each]) for each in ("id", "symbol")])
            exact = flags(
                pc.is_in(members.flatten(), spellings.filter(pc.not_equal(spellings, "")))
            )
            votes = exact + 0.01 * (genes.match(members.flatten()) >= 0)
        counts = np.bincount(codes[members.value_parent_indices()], votes, len(organisms))
        chosen = max(zip(counts, organisms, strict=True))[1]
    elif not (chosen := find_name(species, organisms)):
        raise InputError(
            f"{table.origin} has no species {species!r}. {suggest(species, organisms)}"
        )
    others = codes != organisms.index(chosen)
    return table.leaving_out(others, f"complexes of species other than {chosen}")


CORUM = Format(
    name="corum",
    title="CORUM",
    holds="sets",
    recognises=lambda table: table.has("complex(id|name)", "|".join(_MEMBERS)),
    read=_read,
    needs_genes=True,
)
