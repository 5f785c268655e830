"""Steps shared by the formats of curated interactions, which have a record for each finding."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import distinct, matches, tidy
from gpu_starplast.dataset.dataset import Kind
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import (
    EdgeList,
    shared_names,
)
from gpu_starplast.io.tables.table import RawTable

# A functional association is a curator's statement, and a prediction may rest on any evidence.
_KINDS: dict[str, Kind] = {"functional": "annotation", "predicted": "derived"}


def extractor(pattern: str) -> Callable[[pa.Array], pa.Array]:
    """A function that keeps what a pattern's group captures, and nothing where it is not found."""

    def extract(texts: pa.Array) -> pa.Array:
        found = pc.replace_substring_regex(texts, f"(?s)^.*?(?:{pattern}).*$", r"\1")
        return tidy(pc.if_else(matches(texts, pattern), found, None))

    return extract


def rows_matching(column: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    """The rows whose cell holds the pattern."""
    texts, places = distinct(column)
    return matches(texts, pattern)[places]


def interactor_edges(
    table: RawTable, ends: list[pa.ChunkedArray], clean: Callable[[pa.Array], pa.Array]
) -> EdgeList:
    """An edge for each row, between the interactors that `clean` finds in two columns."""
    texts, a, b = shared_names(*ends)
    names, places = distinct(clean(texts))
    return EdgeList(origin=table.origin, names=names, a=places[a], b=places[b])


def interactor_field(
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


def read_taxa(ends: list[pa.ChunkedArray]) -> NDArray[np.int64]:
    """Both ends' taxa, 0 where there is none. Of several in a cell, the last counts."""
    texts, a, b = shared_names(*ends)
    taxa = extractor(r"^(?:.*taxid:)?(\d{1,12})")(texts).cast(pa.int64()).fill_null(0).to_numpy()
    return taxa[np.stack([a, b])]


def rows_of_one_organism(
    table: RawTable,
    edges: EdgeList,
    taxa: NDArray[np.int64],
    taxon: int | None,
    known: Genes | None,
) -> NDArray[np.bool_]:
    """The rows within the taxon asked for, or else the one with most rows between known genes."""
    within = counted = taxa[0] == taxa[1]
    if known is not None:
        found = edges.match(known) >= 0
        if (matching := within & found[edges.a] & found[edges.b]).any():
            counted = matching
    kinds, counts = np.unique(taxa[0, counted], return_counts=True)
    taxon = taxon or (kinds[counts.argmax()] if len(kinds) else 0)
    rows = within & (taxa[0] == taxon)
    if not rows.any():
        present = ", ".join(map(str, np.unique(taxa)[:10]))
        raise InputError(f"{table.origin} has no rows within taxon {taxon}. Its taxa: {present}.")
    if not rows.all():
        table.note(f"kept taxon {taxon}; rows of other taxa, left out: {(~rows).sum():,}.")
    return rows


def split_by_type(
    edges: EdgeList, rows: NDArray[np.bool_], types: dict[str, NDArray[np.bool_]]
) -> list[EdgeList]:
    """The edges among the rows. Each has the first of `types` that marks it, or is physical."""
    parts = {}
    for part, marked in types.items():
        parts[part], rows = rows & marked, rows & ~marked
    parts = {"physical": rows} | parts
    return [
        replace(
            edges,
            origin=f"{edges.origin}, {part}",
            part=part,
            kind=_KINDS.get(part, "measured"),
            a=edges.a[kept],
            b=edges.b[kept],
            weights=None if edges.weights is None else edges.weights[kept],
        )
        for part, kept in parts.items()
        if kept.any()
    ]
