"""A plain table of edges: which columns are the genes, and what its weights mean."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from gpu_starplast.dataset.cells import as_text
from gpu_starplast.io.formats.base.ends import gene_columns, possible_header
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes, shared_names
from gpu_starplast.io.formats.base.weights import read_weights
from gpu_starplast.io.tables.table import RawTable


def read_edge_list(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    """The edges of a table of pairs, or of a square gene-by-gene matrix."""
    if is_matrix(table):
        table = _matrix_as_pairs(table)
    first, second = map(table.find, options.genes) if options.genes else gene_columns(table, known)
    names, a, b = shared_names(table.cells[first], table.cells[second])
    weights = read_weights(table, options, (first, second))
    in_doubt = not (table.has_header or weights.values is not None or options.genes)
    edges = weights.edges(table.origin, names, a, b, genes=[first, second])
    edges.possible_header = possible_header(names, a, b) if in_doubt else ()
    return [edges]


def is_matrix(table: RawTable) -> bool:
    """Whether the same genes head the rows and the columns."""
    if len(table) < 2 or len(table) != table.cells.num_columns - 1:
        return False
    return set(as_text(table.cells.column(0)).to_pylist()) == set(table.names[1:])


def _matrix_as_pairs(table: RawTable) -> RawTable:
    """A matrix as one row for each filled cell off its diagonal."""
    names, genes = table.names[1:], as_text(table.cells.column(0))
    values = np.array([table.numbers(name).values for name in names])
    place = {name: number for number, name in enumerate(names)}
    values[[place[gene] for gene in genes.to_pylist()], np.arange(len(genes))] = 0
    columns, rows = np.nonzero(np.nan_to_num(values))
    ends = {"gene_a": genes.take(rows), "gene_b": as_text(names).take(columns)}
    return replace(table, cells=pa.table({**ends, "weight": values[columns, rows]}), lines=None)


EDGE_LIST = Format(name="edges", title="an edge list", holds="edges", read=read_edge_list)
