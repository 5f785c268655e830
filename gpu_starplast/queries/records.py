"""Who has recorded a pair: a measured layer, only an annotation, nobody, or the literature."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.pairs import Pairs, places_among
from gpu_starplast.storage.contents import Contents, Ranking

KINDS = MEASURED, ANNOTATED, INFERRED = "measured", "annotated", "inferred"


class Records(NamedTuple):
    """The distinct lists of layers that record some pairs, and each pair's place among them."""

    lists: list[list[str]]
    codes: Array

    def column(self, texts: Iterable[str] | None = None) -> pd.api.extensions.ExtensionArray:
        """For each pair its list, or else the one of `texts` that stands for that list."""
        texts = map(", ".join, self.lists) if texts is None else texts
        return pd.Series(list(texts), dtype=str).array.take(self.codes)


def recording_layers(contents: Contents, pairs: Pairs) -> Records:
    network = contents.evidence.network
    numbers = network.graph.edge_numbers(pairs)
    recorded = np.flatnonzero(numbers >= 0)
    numbers = numbers[recorded]
    rows = zip(network.layers, network.strengths, strict=True)
    lists, found = _records(((layer, row[numbers] > 0) for layer, row in rows), len(recorded))
    codes = np.zeros(len(pairs), dtype=np.int64)
    codes[recorded] = found + 1
    return Records([[], *lists], codes)


def publishing_layers(contents: Contents, pairs: Pairs) -> Records:
    marks = ((name, layer.places(pairs) >= 0) for name, layer in contents.literature.items())
    return _records(marks, len(pairs))


def describe_publication(contents: Contents, pair: Pairs) -> str:
    """A sentence on the literature layers that record one pair, or nothing."""
    found = [
        f"{contents.title(name)} ({layer.weights.text(place) or 'recorded'})"
        for name, layer in contents.literature.items()
        if (place := int(layer.places(pair)[0])) >= 0
    ]
    return f"Published, which is never evidence: {', '.join(found)}." if found else ""


def kind_of(contents: Contents, layers: list[str]) -> str:
    """Of a pair that these layers record."""
    if not layers:
        return INFERRED
    return ANNOTATED if set(layers) <= set(contents.gap_rule.annotations) else MEASURED


def edges_of_kind(contents: Contents, kind: str) -> Array:
    """Marks them by edge number. The last mark, for the number -1, is that of all other pairs."""
    if kind not in KINDS:
        raise InputError(f"kind must be {', '.join(KINDS[:-1])} or {KINDS[-1]}, not {kind!r}.")
    network, annotations = contents.evidence.network, contents.gap_rule.annotations
    marks = network.recorded([layer for layer in network.layers if layer not in annotations])
    if kind != MEASURED:
        marks = ~marks if kind == ANNOTATED else np.zeros_like(marks)
        marks[-1] = kind == INFERRED
    return marks


def stored_among(contents: Contents, ranking: Ranking, edges: Array) -> Array:
    """Marks the ranking's pairs that `edges` marks by edge number.

    This searches for the rarer of the marked and the unmarked edges, and needs no Numba.
    """
    is_usual = 2 * np.count_nonzero(edges) > len(edges)
    marks = np.where(ranking.measured, is_usual, edges[-1])
    places = places_among(ranking.pairs, contents.evidence.network.edges[edges[:-1] != is_usual])
    marks[places[places >= 0]] = not is_usual
    return marks


def _records(marks: Iterable[tuple[str, Array]], pairs: int) -> Records:
    lists: list[list[str]] = [[]]
    codes = np.zeros(pairs, dtype=np.int64)
    for layer, is_recorded in marks:
        codes = 2 * codes + is_recorded
        is_seen = np.bincount(codes) > 0
        lists = [lists[code // 2] + [layer] * (code % 2) for code in np.flatnonzero(is_seen)]
        codes = (np.cumsum(is_seen) - 1)[codes]
    return Records(lists, codes)
