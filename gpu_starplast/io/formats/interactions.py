"""Curated interaction records: BioGRID's TAB2 and TAB3, and PSI-MITAB."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import distinct, flags, matches, tidy
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io import headings
from gpu_starplast.io.manifest import Entry
from gpu_starplast.io.numbers import is_numeric
from gpu_starplast.io.sources import EdgeList, shared_names
from gpu_starplast.io.table import Table

# PSI-MITAB's columns by their standard places, from 0. The second interactor's follows the first's.
_ID, _OTHER_IDS, _ALIASES, _TAXON, _TYPE, _CONFIDENCE, _NEGATIVE = 0, 2, 4, 9, 11, 14, 35
_HEADINGS = {
    **{
        first + side: f"({field})(interactor)?{end}"
        for first, field in (
            (_ID, "u?ids?|uniqueidentifier(for)?"),
            (_OTHER_IDS, "alt(ids?)?|alternativeidentifiers?(for)?"),
            (_ALIASES, "alias(es)?(for)?"),
            (_TAXON, "tax(id)?|ncbitaxonomyidentifier(for)?"),
        )
        for side, end in enumerate("ab")
    },
    _TYPE: "interactiontypes?",
    _CONFIDENCE: "confidence(values?|scores?)?",
    _NEGATIVE: "negative",
}
# Cells by which a column that is out of its place is noticed.
_TAXID = "(?i)taxid:"
_SIGNS = {
    _TAXON: _TAXID,
    _TYPE: "MI:0(915|914|407|403|208|794|796|799)",  # the usual physical and genetic types
    _CONFIDENCE: "miscore:",
    _NEGATIVE: "(?i)^(true|false)$",
}
_NOT_IDS = rf"{_TAXID}|MI:\d|pubmed:|score:"
_GLANCE = 100  # rows: every record has the same fields
_GENETIC = "(?i)genetic|synthetic|suppress|phenotypic"
_NOT_GENES = "(?i)^(chebi|chembl|drugbank|complex ?portal)[^:]*:"


def is_biogrid(table: Table) -> bool:
    """Whether a table has BioGRID's columns."""
    return bool(headings.ranked(table.names[:50], ["experimentalsystemtype"]))


def is_mitab(table: Table) -> bool:
    """Whether a table's cells are those of PSI-MITAB, whose header is optional."""
    columns = table.cells.columns[:50] if table.cells.num_columns > _TAXON + 1 else []
    if not columns or not len(table):
        return False
    if _shows(columns[_TAXON : _TAXON + 1], _TAXID):
        return True
    is_plain = headings.pair_columns(table.names[:50]) and not _headed_columns(table).get(_ID)
    reordered = len(columns) > _CONFIDENCE and not is_plain
    return reordered and _shows(columns, _TAXID) and _shows(columns, r"MI:\d{4}")


def _headed_columns(table: Table) -> dict[int, str]:
    """The columns that have standard headings, by their standard places."""
    found = {place: headings.ranked(table.names, [form]) for place, form in _HEADINGS.items()}
    return {place: names[0] for place, names in found.items() if names}


def _shows(columns: list[pa.ChunkedArray], pattern: str) -> bool:
    texts = [
        each[:_GLANCE].cast(pa.large_string()) for each in columns if not is_numeric(each.type)
    ]
    chunks = [chunk for each in texts for chunk in each.chunks]
    return bool(matches(pa.chunked_array(chunks, pa.large_string()), pattern).any())


def _mitab_columns(table: Table) -> list[pa.ChunkedArray]:
    """The columns in the standard order: by their headings, and else as they stand."""
    written = table.cells.columns
    if len(written) <= _TYPE:
        raise InputError(f"{table.origin} has {len(written)} columns; PSI-MITAB has at least 15.")
    columns = written + [pa.chunked_array([pa.nulls(len(table))])] * (_NEGATIVE + 1 - len(written))
    headed = _headed_columns(table)
    for place, name in headed.items():
        columns[place] = table.cells[name]
    moved = (
        _shows(written, sign) and not _shows([columns[place]], sign)
        for place, sign in _SIGNS.items()
        if place < len(written) and place not in headed
    )
    if any(moved) or _shows(columns[_ID : _ID + 2], _NOT_IDS):
        raise InputError(
            f"{table.origin} is PSI-MITAB with its columns out of the standard order. "
            "Restore their order, or give them the standard headings, such as ID(s) interactor A."
        )
    return columns


def read_biogrid(table: Table, entry: Entry, known: Genes | None) -> list[EdgeList]:
    """The physical and the genetic interactions within one organism."""

    def ends(field: str) -> list[pa.ChunkedArray]:
        return [table.cells[table.find(f"{field} {end}")] for end in "AB"]

    edges = _records(table, ends("BioGRID ID Interactor"), tidy)
    systematic, symbols, entrez = (
        _per_name(edges, ends(f"{field} Interactor"), tidy)
        for field in ("Systematic Name", "Official Symbol", "Entrez Gene")
    )
    aliases = [systematic, entrez, symbols]
    if headings.ranked(table.names, ["swissprotaccessionsinteractora"]):
        accessions = ends("SWISS-PROT Accessions Interactor")
        aliases.append(_per_name(edges, accessions, _extracting(r"^([^|]+)")))
    edges = replace(
        edges, names=pc.coalesce(systematic, symbols), symbols=symbols, aliases=tuple(aliases)
    )
    tab3 = headings.ranked(table.names, ["organismidinteractora"])
    taxa = _taxa(ends("Organism ID Interactor" if tab3 else "Organism Interactor"))
    rows = _one_organism(table, edges, taxa, entry, known)
    # Yeast and plants are known by systematic names; most human genes have none worth the name.
    named = flags(systematic.is_valid())
    if 10 * (named[edges.a[rows]] & named[edges.b[rows]]).sum() < 9 * rows.sum():
        edges = replace(edges, names=symbols, aliases=tuple(aliases[1:]))
    return _by_type(
        edges, rows, _where(table.cells[table.find("Experimental System Type")], _GENETIC)
    )


def read_mitab(table: Table, entry: Entry, known: Genes | None) -> list[EdgeList]:
    """The physical and the genetic interactions that were found, weighted by MIscore if given."""
    columns = _mitab_columns(table)
    # Isoforms and chains, as in Q07817-1 and P05067-PRO_0000000092, belong to their gene.
    accession = _extracting(r'^[^:|]*:"?([^|("]*?)(?:-\d\d?|-PRO_\d+)?(?:[|("]|$)')
    edges = _records(table, columns[_ID : _ID + 2], accession)
    locus, symbols, gene_id = (
        _per_name(edges, columns[first : first + 2], _extracting(pattern))
        for first, pattern in (
            (_ALIASES, r':"?([^|:("]+)"?\((?:locus|orf) name\)'),
            (_ALIASES, r':"?([^|:("]+)"?\(gene name\)'),
            (_OTHER_IDS, r"(?:ensembl|locuslink):([^|(]+)"),
        )
    )
    edges = replace(edges, symbols=symbols, aliases=(locus, gene_id, symbols))
    rows = np.ones(len(table), bool)
    others = _where(columns[_ID], _NOT_GENES) | _where(columns[_ID + 1], _NOT_GENES)
    negative = _where(columns[_NEGATIVE], r"(?i)^\s*true")
    for unwanted, what in ((negative, "negative results"), (others, "rows with a non-gene")):
        if unwanted.any():
            table.note(f"{what}, left out: {unwanted.sum():,}.")
            rows &= ~unwanted
    taxa = _taxa(columns[_TAXON : _TAXON + 2])
    if known is not None or "taxon" in entry:
        rows &= _one_organism(table, edges, taxa, entry, known)
    elif (count := len(np.unique(taxa))) > 1:  # accessions differ between organisms, so none mix
        table.note(f"interactors of {count} taxa are kept. To keep one, set taxon in a manifest.")
    texts, places = distinct(columns[_CONFIDENCE])
    scores = _extracting(r"miscore:(\d+\.?\d*)")(texts).cast(pa.float64())
    if scores.null_count < len(scores):
        edges.weights = scores.fill_null(pc.min(scores)).to_numpy()[places]
    return _by_type(edges, rows, _where(columns[_TYPE], _GENETIC))


def _extracting(pattern: str) -> Callable[[pa.Array], pa.Array]:
    """A function that keeps what a pattern's group captures, and nothing where it is not found."""

    def extract(texts: pa.Array) -> pa.Array:
        found = pc.replace_substring_regex(texts, f"(?s)^.*?(?:{pattern}).*$", r"\1")
        return tidy(pc.if_else(matches(texts, pattern), found, None))

    return extract


def _where(column: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    texts, places = distinct(column)
    return matches(texts, pattern)[places]


def _records(
    table: Table, ends: list[pa.ChunkedArray], clean: Callable[[pa.Array], pa.Array]
) -> EdgeList:
    texts, a, b = shared_names(*ends)
    names, places = distinct(clean(texts))
    return EdgeList(origin=table.origin, names=names, a=places[a], b=places[b])


def _per_name(
    edges: EdgeList, ends: list[pa.ChunkedArray], clean: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """Another field of each interactor; where its records differ, the first in sorted order."""
    texts, a, b = shared_names(*ends)
    texts = clean(texts)
    order = pc.sort_indices(texts).to_numpy()
    ranks, best = np.argsort(order), np.full(len(edges.names), len(texts) - 1)
    np.minimum.at(best, edges.a, ranks[a])
    np.minimum.at(best, edges.b, ranks[b])
    return texts.take(order[best])


def _taxa(ends: list[pa.ChunkedArray]) -> NDArray[np.int64]:
    """Both ends' taxa, 0 where there is none. Of several in a cell, the last counts."""
    texts, a, b = shared_names(*ends)
    taxa = _extracting(r"^(?:.*taxid:)?(\d{1,12})")(texts).cast(pa.int64()).fill_null(0).to_numpy()
    return taxa[np.stack([a, b])]


def _one_organism(
    table: Table, edges: EdgeList, taxa: NDArray[np.int64], entry: Entry, known: Genes | None
) -> NDArray[np.bool_]:
    """The rows within the taxon asked for, or else the one with most rows between known genes."""
    within = voters = taxa[0] == taxa[1]
    if known is not None:
        found = edges.match(known) >= 0
        if (matching := within & found[edges.a] & found[edges.b]).any():
            voters = matching
    kinds, counts = np.unique(taxa[0, voters], return_counts=True)
    taxon = entry.get("taxon", kinds[counts.argmax()] if len(kinds) else 0)
    rows = within & (taxa[0] == taxon)
    if not rows.any():
        present = ", ".join(map(str, np.unique(taxa)[:10]))
        raise InputError(f"{table.origin} has no rows within taxon {taxon}. Its taxa: {present}.")
    if not rows.all():
        table.note(f"kept taxon {taxon}; rows of other taxa, left out: {(~rows).sum():,}.")
    return rows


def _by_type(
    edges: EdgeList, rows: NDArray[np.bool_], genetic: NDArray[np.bool_]
) -> list[EdgeList]:
    parts = {"physical": rows & ~genetic, "genetic": rows & genetic}
    return [
        replace(
            edges,
            origin=f"{edges.origin}, {part}",
            part=part,
            a=edges.a[kept],
            b=edges.b[kept],
            weights=None if edges.weights is None else edges.weights[kept],
        )
        for part, kept in parts.items()
        if kept.any()
    ]
