"""A plain table of edges: which columns are the genes, and what its weights mean."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import as_text
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.ends import NAMED_COLUMNS, gene_columns, possible_header
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes, shared_names
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable, is_unnamed

_SIGNIFICANT = 0.05  # where lists of p-values are usually cut
_SMALLEST = np.finfo(np.float64).smallest_subnormal  # stands in for a p-value of zero


def read_edge_list(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    """The edges of a table of pairs, or of a square gene-by-gene matrix."""
    if is_matrix(table):
        table = _matrix_as_pairs(table)
    first, second = map(table.find, options.genes) if options.genes else gene_columns(table, known)
    names, a, b = shared_names(table.cells[first], table.cells[second])
    choices: dict[str, Any] = {"genes": [first, second]}
    column = _weight_column(table, options, [n for n in table.names if n not in (first, second)])
    header = () if table.has_header or column or options.genes else possible_header(names, a, b)
    weights = None
    if column:
        numbers = table.numbers(column)
        if not numbers.is_numeric:
            raise InputError(f"{table.origin}: column {column} holds text, not weights.")
        table.note_text_cells({column: numbers.text_rows}, "missing weights")
        stronger = options.stronger or _direction(table, column, numbers.values)
        choices |= {"weight": column, "stronger": stronger}
        weights, kept = _strengths(table, numbers.values, stronger)
        if not kept.all():
            a, b, weights = a[kept], b[kept], weights[kept]
    edges = EdgeList(
        origin=table.origin,
        names=names,
        a=a,
        b=b,
        weights=weights,
        choices=choices,
        possible_header=header,
    )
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


def _weight_column(table: RawTable, options: EdgeOptions, names: list[str]) -> str:
    if options.weight is not None:
        return options.weight and table.find(options.weight)
    names = [name for name in names[:NAMED_COLUMNS] if not headings.means(name, headings.NO_WEIGHT)]
    named = headings.weights(names)
    usable = [name for name in dict.fromkeys(named + names) if table.holds_numbers(name)]
    usable = [name for name in usable if table.cells[name].null_count < len(table)]
    if named and named[0] not in usable:
        table.note(f"column {named[0]} holds no numbers, so it is not the weight.")
    if usable and usable[0] not in named and not is_unnamed(usable[0]):
        if len(usable) > 1:
            table.note(
                f"edges are unweighted, as no heading ({', '.join(usable[:4])}) names a weight. "
                "To use one of these columns, call it weight."
            )
            return ""
        table.note(f"column {usable[0]} is taken as the weight, and larger as stronger.")
    elif len(usable) > 1:
        table.note(f"the weight is column {usable[0]}, not {', '.join(usable[1:4])}.")
    return usable[0] if usable else ""


def _direction(table: RawTable, column: str, values: NDArray[np.floating]) -> str:
    """Whether larger or smaller weights are stronger, refusing where that cannot be told."""
    p_values = headings.says(column, headings.P_VALUE)
    inverse = p_values or headings.says(column, headings.DISTANCE)
    logged = headings.says(column, headings.LOGARITHM)
    if p_values and not logged and (outside := (values < 0) | (values > 1)).any():
        row = int(outside.argmax())
        raise InputError(
            f"{table.origin}, {table.locate(row)}: {values[row]:g} in column {column} is no "
            'p-value. If these are logarithms, put "log" in the heading; or, in a manifest, '
            'set stronger = "smaller" or "larger".'
        )
    if inverse and not (logged and (values > 0).any()):
        weak = int((values > _SIGNIFICANT).sum()) if p_values else 0
        kept = f" Rows above {_SIGNIFICANT}, which are edges too: {weak:,}."
        table.note(f"in column {column}, smaller is taken as stronger.{kept * bool(weak)}")
        return "smaller"
    positive = values[values > 0]
    if not len(positive) and (values < 0).any():
        raise InputError(
            f"{table.origin}, {table.locate(int((values < 0).argmax()))}: no weight in column "
            f'{column} is above zero. In a manifest, set stronger = "smaller" or "signed".'
        )
    # Scores and correlations do not crowd within a hundredth of zero over many powers of ten.
    crowded = 2 * (positive < 0.01).sum() > len(positive)
    crowded = crowded and 1e4 * positive.min() < positive.max() <= 1
    cut = len(positive) and positive.max() <= _SIGNIFICANT and not (values < 0).any()
    if crowded or (cut and not headings.weights([column])):
        raise InputError(
            f"{table.origin}, {table.locate(int(np.nanargmin(values)))}: column {column} looks "
            f"like p-values ({positive.min():.2g}), where smaller is stronger. Call the column "
            'p_value; or, in a manifest, set stronger = "smaller" or "larger".'
        )
    return "larger"


def _strengths(
    table: RawTable, values: NDArray[np.floating], stronger: str
) -> tuple[NDArray[np.floating], NDArray[np.bool_]]:
    """Finite weights of which the larger is stronger, and which rows are edges at all."""
    kept = np.ones(len(values), bool)
    if stronger == "smaller":
        values = -values if (values < 0).any() else -np.log10(np.maximum(values, _SMALLEST))
    elif stronger != "signed":
        values = np.abs(values) if stronger == "absolute" else values
        kept = ~(values <= 0)
        if zeros := int((values == 0).sum()):
            table.note(f"rows of weight zero, left out: {zeros:,}.")
        if negatives := int((values < 0).sum()):
            table.note(
                f"rows of negative weight, left out: {negatives:,}. "
                'To keep them, set stronger = "absolute" or "signed" in a manifest.'
            )
    finite = np.isfinite(values)
    if not finite.all():
        known = values[finite & kept]
        low, high = (known.min(), known.max()) if len(known) else (1.0, 1.0)
        table.note(
            f"missing or infinite weights: {int((~finite & kept).sum()):,}. "
            "A missing one counts as the layer's weakest, an infinite one as its strongest."
        )
        values = np.nan_to_num(values, nan=low, posinf=high, neginf=low)
    return values, kept


EDGE_LIST = Format(name="edges", title="an edge list", holds="edges", read=read_edge_list)
