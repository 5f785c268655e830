"""BioGRID's TAB2 and TAB3."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import flags, tidy
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.interactions import (
    extractor,
    interactor_edges,
    interactor_field,
    read_taxa,
    rows_matching,
    rows_of_one_organism,
    split_by_type,
)
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import (
    EdgeList,
    KnownGenes,
)
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable


def _recognises(table: RawTable) -> bool:
    return bool(headings.ranked(table.names[:50], ["experimentalsystemtype"]))


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    """The physical and the genetic interactions within one organism."""

    def ends(field: str) -> list[pa.ChunkedArray]:
        return [table.cells[table.find(f"{field} {end}")] for end in "AB"]

    edges = interactor_edges(table, ends("BioGRID ID Interactor"), tidy)
    systematic, symbols, entrez = (
        interactor_field(edges, ends(f"{field} Interactor"), tidy)
        for field in ("Systematic Name", "Official Symbol", "Entrez Gene")
    )
    aliases = [systematic, entrez, symbols]
    if headings.ranked(table.names, ["swissprotaccessionsinteractora"]):
        accessions = ends("SWISS-PROT Accessions Interactor")
        aliases.append(interactor_field(edges, accessions, extractor(r"^([^|]+)")))
    edges = replace(
        edges, names=pc.coalesce(systematic, symbols), symbols=symbols, aliases=tuple(aliases)
    )
    tab3 = headings.ranked(table.names, ["organismidinteractora"])
    taxa = read_taxa(ends("Organism ID Interactor" if tab3 else "Organism Interactor"))
    rows = rows_of_one_organism(table, edges, taxa, options.taxon, known())
    # Yeast and plants are known by systematic names; most human genes have none worth the name.
    named = flags(systematic.is_valid())
    if 10 * (named[edges.a[rows]] & named[edges.b[rows]]).sum() < 9 * rows.sum():
        edges = replace(edges, names=symbols, aliases=tuple(aliases[1:]))
    return split_by_type(
        edges,
        rows,
        {
            "genetic": rows_matching(
                table.cells[table.find("Experimental System Type")], "(?i)genetic"
            )
        },
    )


BIOGRID = Format(
    name="biogrid",
    title="BioGRID",
    holds="edges",
    recognises=_recognises,
    read=_read,
    needs_genes=True,
)
