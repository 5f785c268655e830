"""A plain table of edges: which columns are the genes, and what its weights mean."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gpu_starplast.dataset.cells import tidy_names
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.decoys import may_hold_decoys, without_decoys
from gpu_starplast.io.formats.base.ends import NAMED_COLUMNS, gene_columns, instead_of_names
from gpu_starplast.io.formats.base.first_row import judge_first_row
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.interactions import interactor_field
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes, shared_names
from gpu_starplast.io.formats.base.weights import read_weights
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable


def read_edge_list(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    """The edges of a table of pairs, or of a square gene-by-gene matrix."""
    if is_matrix(table):
        table, options = _matrix_as_pairs(table), replace(options, genes=("gene_a", "gene_b"))
    ends = [*map(table.find, options.genes)] if options.genes else [*gene_columns(table, known)]
    possible_header: tuple[str, ...] = ()
    if options.header is None:
        table, possible_header = judge_first_row(table, ends)
    names, a, b = shared_names(*(table.cells[end] for end in ends))
    if may_hold_decoys(table, names):
        table = without_decoys(table, ends)
        names, a, b = shared_names(*(table.cells[end] for end in ends))
    edges = EdgeList(origin=table.origin, names=names, a=a, b=b, choices={"genes": ends})
    if (kinds := _other_kinds_of_name(table, ends)) and known() is None:
        # These let the file join others that use its second kind of name.
        found = (
            interactor_field(edges, [table.cells[n] for n in pair], tidy_names) for pair in kinds
        )
        edges.aliases = tuple(found)
        if headings.means(kinds[0][0], ".*(symbol|name).*"):
            edges.symbols = edges.aliases[0]
    edges.possible_header = () if options.genes else possible_header
    return [read_weights(table, options, ends).edges(edges)]


def _other_kinds_of_name(table: RawTable, ends: list[str]) -> list[tuple[str, str]]:
    """Further pairs of columns that name the same two genes, such as symbol_a and symbol_b."""
    kinds = headings.other_pairs(table.names[:NAMED_COLUMNS], ends) if len(table) else []
    others = [pair for pair in kinds if not instead_of_names(table, pair[0])]
    return sorted(others, key=lambda pair: not headings.means(pair[0], ".*(symbol|name).*"))


def is_matrix(table: RawTable) -> bool:
    """Whether the same genes head the rows and the columns."""
    if len(table) < 2 or len(table) != table.cells.num_columns - 1:
        return False
    return _matrix_columns(table) is not None


def _matrix_columns(table: RawTable) -> list[str] | None:
    """The column of each row's gene. R may have respelt the headings: HLA.A for HLA-A."""
    genes, columns = table.text(table.names[0]).fill_null("").to_pylist(), table.names[1:]
    if set(genes) == set(columns):
        return genes
    by_spelling = {_as_r_spells(name): name for name in columns}
    found = [by_spelling.get(_as_r_spells(gene), "") for gene in genes]
    unmatched = [gene for gene, column in zip(genes, found, strict=True) if not column]
    if unmatched and 2 * len(unmatched) < len(genes):
        raise InputError(
            f"{table.origin} looks like a gene-by-gene matrix, but its row {unmatched[0]!r} has no "
            "column of that name. Give the rows and the columns the same names."
        )
    return found if set(found) == set(columns) else None


def _as_r_spells(name: str) -> str:
    return re.sub(r"^(?![A-Za-z])", "X", re.sub(r"\W", ".", name)).upper()


def _matrix_as_pairs(table: RawTable) -> RawTable:
    """A matrix as one row for each filled cell off its diagonal."""
    genes = table.text(table.names[0])
    values = np.array([table.numbers(name).values for name in _matrix_columns(table) or ()])
    np.fill_diagonal(values, 0)
    columns, rows = np.nonzero(np.nan_to_num(values))
    ends = {"gene_a": genes.take(rows), "gene_b": genes.take(columns)}
    return replace(table, cells=pa.table({**ends, "weight": values[columns, rows]}), lines=None)


EDGE_LIST = Format(name="edges", title="an edge list", holds="edges", read=read_edge_list)
