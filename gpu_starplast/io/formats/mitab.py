"""PSI-MITAB 2.5 to 2.8, as IntAct and other interaction databases write it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import distinct, matches
from gpu_starplast.errors import InputError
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
from gpu_starplast.io.tables.numbers import is_numeric
from gpu_starplast.io.tables.table import RawTable

# PSI-MITAB's columns by their standard places, from 0. The second interactor's follows the first's.
_ID, _OTHER_IDS, _ALIASES, _TAXON, _TYPE, _CONFIDENCE, _NEGATIVE = 0, 2, 4, 9, 11, 14, 35
_METHOD, _INTERACTOR_TYPE = 6, 20
_HEADINGS = {
    **{
        first + side: f"({field})(interactor)?{end}"
        for first, field in (
            (_ID, "u?ids?|uniqueidentifier(for)?"),
            (_OTHER_IDS, "alt(ids?)?|alternativeidentifiers?(for)?"),
            (_ALIASES, "alias(es)?(for)?"),
            (_TAXON, "tax(id)?|ncbitaxonomyidentifier(for)?"),
            (_INTERACTOR_TYPE, "(interactor)?types?"),
        )
        for side, end in enumerate("ab")
    },
    _METHOD: "(interaction)?detectionmethods?",
    _TYPE: "interactiontypes?",
    _CONFIDENCE: "confidence(values?|scores?)?",
    _NEGATIVE: "negative",
}
# Cells by which a column that is out of its place is noticed.
_TAXID = "(?i)taxid:"
_TYPICAL_CELLS = {
    _TAXON: _TAXID,
    _TYPE: "MI:0(915|914|407|403|208|794|796|799)",  # the usual physical and genetic types
    _CONFIDENCE: "miscore:",
    _NEGATIVE: "(?i)^(true|false)$",
}
_NOT_IDS = rf"{_TAXID}|MI:\d|pubmed:|score:"
_SAMPLED = 100  # rows: every record has the same fields
_GENETIC = (
    r"(?i)genetic|synthetic|suppress|phenotypic|dosage|epistas"
    r"|MI:(0208|079[4-9]|080[0-2]|093[0-7]|236[89]|23[7-9]\d|240[0-2])"
)
_FUNCTIONAL = r"(?i)functional association|causal|regulates|MI:(2286|223[3-9]|224\d)"
_PREDICTED = r"(?i)predict|text mining|interolog|MI:(1110|0063|0064|0087|0110)"
_NOT_GENE_PRODUCTS = (
    r"(?i)molecule|complex|phenotype|stimulus|saccharide|family"
    r"|MI:(0328|031[45]|226[01]|0904|1304)"
)
_ALIAS = r':"?((?:[^|:("]|\([^|:()"]*\))+?)"?'  # The fly's l(2)gl has brackets.
_NOT_GENES = "(?i)^(chebi|chembl|drugbank|pubchem|complex ?portal)[^:]*:"


def _recognises(table: RawTable) -> bool:
    """Whether a table's cells are those of PSI-MITAB, whose header is optional."""
    columns = table.cells.columns[:50] if table.cells.num_columns > _TAXON + 1 else []
    if not columns or not len(table):
        return False
    if _any_cell_has(columns[_TAXON : _TAXON + 1], _TAXID):
        return True
    is_plain = headings.pair_columns(table.names[:50]) and not _headed_columns(table).get(_ID)
    reordered = len(columns) > _CONFIDENCE and not is_plain
    return reordered and _any_cell_has(columns, _TAXID) and _any_cell_has(columns, r"MI:\d{4}")


def _headed_columns(table: RawTable) -> dict[int, str]:
    """The columns that have standard headings, by their standard places."""
    found = {place: headings.ranked(table.names, [form]) for place, form in _HEADINGS.items()}
    return {place: names[0] for place, names in found.items() if names}


def _any_cell_has(columns: list[pa.ChunkedArray], pattern: str) -> bool:
    texts = [
        each[:_SAMPLED].cast(pa.large_string()) for each in columns if not is_numeric(each.type)
    ]
    chunks = [chunk for each in texts for chunk in each.chunks]
    return bool(matches(pa.chunked_array(chunks, pa.large_string()), pattern).any())


def _mitab_columns(table: RawTable) -> list[pa.ChunkedArray]:
    """The columns in the standard order: by their headings, and else as they stand."""
    written = table.cells.columns
    if len(written) <= _TYPE:
        raise InputError(f"{table.origin} has {len(written)} columns; PSI-MITAB has at least 15.")
    columns = written + [pa.chunked_array([pa.nulls(len(table))])] * (_NEGATIVE + 1 - len(written))
    headed = _headed_columns(table)
    for place, name in headed.items():
        columns[place] = table.cells[name]
    moved = (
        _any_cell_has(written, sign) and not _any_cell_has([columns[place]], sign)
        for place, sign in _TYPICAL_CELLS.items()
        if place < len(written) and place not in headed
    )
    if any(moved) or _any_cell_has(columns[_ID : _ID + 2], _NOT_IDS):
        raise InputError(
            f"{table.origin} is PSI-MITAB with its columns out of the standard order. "
            "Restore their order, or give them the standard headings, such as ID(s) interactor A."
        )
    return columns


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    """The interactions that were found, by type, weighted by MIscore if given."""
    columns = _mitab_columns(table)
    # Isoforms and chains, as in Q07817-1 and P05067-PRO_0000000092, belong to their gene.
    accession = extractor(r'^[^:|]*:"?([^|("]*?)(?:-\d\d?|-PRO_\d+)?(?:[|("]|$)')
    edges = interactor_edges(table, columns[_ID : _ID + 2], accession)
    locus, symbols, gene_id = (
        interactor_field(edges, columns[first : first + 2], extractor(pattern))
        for first, pattern in (
            (_ALIASES, _ALIAS + r"\((?:locus|orf) name\)"),
            (_ALIASES, _ALIAS + r"\(gene name\)"),
            (_OTHER_IDS, r"(?:ensembl|locuslink):([^|(]+)"),
        )
    )
    edges = replace(edges, symbols=symbols, aliases=(locus, gene_id, symbols))
    rows = np.ones(len(table), bool)
    others = rows_matching(columns[_ID], _NOT_GENES) | rows_matching(columns[_ID + 1], _NOT_GENES)
    for column in columns[_INTERACTOR_TYPE : _INTERACTOR_TYPE + 2]:
        others |= rows_matching(column, _NOT_GENE_PRODUCTS)
    negative = rows_matching(columns[_NEGATIVE], r"(?i)^\s*true")
    for unwanted, what in ((negative, "negative results"), (others, "rows with a non-gene")):
        if unwanted.any():
            table.note(f"{what}, left out: {unwanted.sum():,}.")
            rows &= ~unwanted
    taxa = read_taxa(columns[_TAXON : _TAXON + 2])
    if known() or options.taxon:
        rows &= rows_of_one_organism(table, edges, taxa, options.taxon, known())
    elif (count := len(np.unique(taxa))) > 1:  # accessions differ between organisms, so none mix
        table.note(f"interactors of {count} taxa are kept. To keep one, set taxon in a manifest.")
    texts, places = distinct(columns[_CONFIDENCE])
    scores = extractor(r"miscore:(\d+\.?\d*)")(texts).cast(pa.float64())
    if scores.null_count < len(scores):
        edges.weights = scores.fill_null(pc.min(scores)).to_numpy()[places]
    types = {
        "predicted": rows_matching(columns[_TYPE], _PREDICTED)
        | rows_matching(columns[_METHOD], _PREDICTED),
        "genetic": rows_matching(columns[_TYPE], _GENETIC),
        "functional": rows_matching(columns[_TYPE], _FUNCTIONAL),
    }
    return split_by_type(edges, rows, types)


MITAB = Format(
    name="mitab",
    title="PSI-MITAB",
    holds="edges",
    recognises=_recognises,
    read=_read,
    needs_genes=True,
)
