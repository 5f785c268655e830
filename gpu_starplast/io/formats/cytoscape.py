"""The edge table that Cytoscape exports, whose edges are named `A (type) B`."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow.compute as pc

from gpu_starplast.dataset.cells import distinct, matches
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.declared_networks import pairs_of, with_ends
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import KnownGenes, ParsedInput
from gpu_starplast.io.formats.base.weights import read_weights
from gpu_starplast.io.formats.sif import MOST_TYPES
from gpu_starplast.io.formats.string import STRING, has_channels
from gpu_starplast.io.tables.table import RawTable

_EDGE = r"^(?P<a>.+?) \((?P<type>[^()]*)\) (?P<b>.+)$"
_OWN_COLUMNS = "suid|selected|(shared)?(name|interaction)|source|target|edgebetweenness"


def _name_column(table: RawTable) -> str:
    for name in table.columns("sharedname", "name"):
        cells = table.sample(name, 100)
        if 2 * matches(cells, _EDGE).sum() > len(cells):
            return name
    return ""


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> Sequence[ParsedInput]:
    if not (column := _name_column(table)):
        raise InputError(f'{table.origin} has no column of names like "A (interacts with) B".')
    table = table.leaving_out(~table.where(column, _EDGE), "edges whose name shows no two genes")
    a, types, b = pc.extract_regex(table.text(column), _EDGE).flatten()
    own = [
        name
        for name in table.columns(_OWN_COLUMNS)
        if name not in (options.weight, *options.gene_columns())
    ]
    pairs = with_ends(table, a, b)
    pairs = replace(pairs, cells=pairs.cells.drop_columns(own))
    if has_channels(pairs):  # from stringApp
        return STRING.read(pairs, options, known)
    ends = [*map(pairs.find, options.genes or ("gene_a", "gene_b"))]
    weights = read_weights(pairs, options, ends)
    edges = pairs_of(pairs, [ends])
    kinds, codes = distinct(pc.utf8_lower(types))
    if not 1 < len(kinds) <= MOST_TYPES:
        return [weights.edges(edges)]
    return [
        replace(weights, kept=kept).edges(
            replace(edges, origin=f"{table.origin}, {kind}", part=kind, notes=[])
        )
        for kind, number in sorted((kind, n) for n, kind in enumerate(kinds.to_pylist()))
        if (kept := weights.kept & (codes == number)).any()
    ]


CYTOSCAPE = Format(
    name="cytoscape",
    title="Cytoscape's edge table",
    holds="edges",
    recognises=lambda table: table.has("(shared)?name") and bool(_name_column(table)),
    read=_read,
)
