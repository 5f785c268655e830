"""Spotting what restates a held-out layer, where the manifest does not say so.

The hard part is to tell a layer's *source* from a measurement of the same biology. Open triangles
do that: where a-b and b-c are edges and a-c is not, `c` shares the hidden causes of `a` and `b`.
Only the values that the layer was cut from can tell `b`, which it recorded, from `c`.
"""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.guard import Removal
from gpu_starplast.evidence.row_patterns import RowPatterns
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.numerics.streams import Stream

# Edges looked at, and the fewest on which a column or layer is judged.
SAMPLE, MIN_MEASURED, MIN_COMMON = 2000, 100, 20
# The correlation with degree at which a column counts a gene's edges.
COUNTS_EDGES = 0.8
# A source column: nearly equal at the ends of edges, and more so than across open triangles.
AGREES, COLUMN_NEARER = 0.92, 0.53
# A source experiment tells recorded partners from others very often; or often, while its
# correlations also follow the edges' weights.
SURELY_NEARER, OFTEN_NEARER, FOLLOWS_WEIGHTS = 0.75, 0.66, 0.4
# The share of either layer's edges that makes one a copy of the other.
COPY = 0.8
# How the reason of each removal made here begins.
FOUND = "found to"


@dataclass(frozen=True, eq=False)
class Triangles:
    """A sample of a layer's edges a-b, each with another partner `c` of `b`."""

    graph: Graph
    a: Array
    b: Array
    c: Array
    is_open: Array
    strengths: Array

    @lazy
    def degree_steps(self) -> Array:
        """For each edge, the rank of degree at `a` less that at `b`, among genes with edges."""
        backend = self.graph.backend
        degrees = backend.to_host(self.graph.degrees)
        counts = np.bincount(degrees)
        ranks = backend.to_device((np.cumsum(counts) - counts / 2)[degrees])
        return ranks[self.a] - ranks[self.b]


def find_leaks(
    evidence: Evidence, patterns: RowPatterns, layer: str, stream: Stream
) -> list[Removal]:
    """The readable columns and layers that give away `layer`."""
    network = evidence.network
    row = network.layers.index(layer)
    if network.sizes[row] < MIN_MEASURED:
        return []
    graph = network.graph.restricted(network.records[row])
    entries = stream.named("edges").integers(min(SAMPLE, network.sizes[row]), len(graph.partners))
    b, edges = graph.partners[entries], graph.edges[entries]
    a = network.edges.a[edges] + network.edges.b[edges] - b
    c = graph.partners[graph.offsets[b] + stream.named("third").integers(len(b), graph.degrees[b])]
    is_open = (a != c) & ~graph.contains(Pairs(a, c))
    triangles = Triangles(graph, a, b, c, is_open, network.strengths[row][edges])

    found = [
        Removal("layer", copy, f"{FOUND} copy {layer}")
        for copy in _copies(evidence, layer, triangles)
    ]
    table = evidence.table
    if (permitted := evidence.readable).any():
        counts_edges, is_source = _telling_columns(evidence, triangles, permitted)
        is_source |= np.isin(
            table.experiments, _source_experiments(evidence, patterns, triangles, permitted)
        )
        for marked, what in ((counts_edges, "count the edges"), (is_source, "be a source")):
            columns = np.array(table.columns)[marked & permitted].tolist()
            found += [Removal("column", c, f"{FOUND} {what} of {layer}") for c in columns]
    return found


def _copies(evidence: Evidence, layer: str, triangles: Triangles) -> list[str]:
    """Layers that are all or part of this one, or a merger that holds it."""
    network, backend, xp = evidence.network, evidence.backend, evidence.backend.xp
    records, own, linked = network.records, network.members(layer), triangles.graph.degrees > 0
    among = xp.take(linked, network.edges.a) & xp.take(linked, network.edges.b)
    common, possible = (
        backend.to_host(marks.sum(axis=1, dtype=np.int32))
        for marks in (xp.take(records, own, axis=1), records[:, :-1] & among)
    )

    def is_copy(row: int) -> bool:
        if common[row] < MIN_COMMON or common[row] < COPY * min(possible[row], len(own)):
            return False
        if common[row] >= COPY * possible[row]:
            return True
        # A layer of whole classes may hold this one too, but then closes its triangles.
        across = network.graph.edge_numbers(Pairs(triangles.a, triangles.c))
        closed = records[row][across] & triangles.is_open
        return 2 * int(closed.sum()) < int(triangles.is_open.sum())

    return [other for other in evidence.layers if is_copy(network.layers.index(other))]


def _telling_columns(
    evidence: Evidence, triangles: Triangles, permitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Marks the columns that follow degree, and those whose values the edges were cut from."""
    backend, table, xp = evidence.backend, evidence.table, evidence.backend.xp
    sums = xp.zeros((6, len(table.columns)))
    for part in spans(len(triangles.a), backend.batch // (4 * len(table.columns))):
        a, b, rise = triangles.a[part], triangles.b[part], triangles.degree_steps[part]
        both = (table.measured[a] & table.measured[b]).astype(np.float64)
        first, second = table.ranks[a], table.ranks[b]
        step, level = (first - second) * both, (first + second) * both
        ones = xp.ones(len(a))
        sums += xp.stack(
            [
                ones @ both,
                rise**2 @ both,
                rise @ step,
                ones @ step**2,
                ones @ level,
                ones @ level**2,
            ]
        )
    count, rises, along, steps, levels, squares = backend.to_host(sums)
    judged = (count >= MIN_MEASURED) & permitted
    counts_edges = judged & (np.abs(along) > COUNTS_EDGES * np.sqrt(steps * rises) + 1e-6)
    spread = (squares + steps - levels**2 / np.maximum(count, 1)) / 2
    is_source = judged & (spread > 1e-6) & (steps <= (1 - AGREES) * spread)
    if is_source.any():
        columns = backend.to_device(np.flatnonzero(is_source))
        ends = xp.stack([triangles.a, triangles.b, triangles.c])[:, :, None]
        at_a, at_b, at_c = table.ranks[ends, columns]
        usable = table.measured[ends, columns].all(axis=0) & triangles.is_open[:, None]
        nearer = _nearer(xp, xp.abs(at_a - at_c) - xp.abs(at_a - at_b), usable)
        is_source[is_source] = backend.to_host(nearer) >= COLUMN_NEARER
    return counts_edges, is_source


def _source_experiments(
    evidence: Evidence, patterns: RowPatterns, triangles: Triangles, permitted: np.ndarray
) -> list[str]:
    """The experiments whose correlations the layer was cut from."""
    backend, xp = evidence.backend, evidence.backend.xp
    a, b, c = triangles.a, triangles.b, triangles.c
    if not patterns.experiments:
        return []
    to_b, to_c = patterns.correlations(a, b), patterns.correlations(a, c)
    usable = patterns.known[a] & patterns.known[b]
    nearer = backend.to_host(
        _nearer(xp, to_b - to_c, usable & patterns.known[c] & triangles.is_open[:, None])
    )

    def follows_weights(place: int) -> bool:
        pairs = xp.flatnonzero(usable[:, place])
        both = xp.stack([to_b[:, place][pairs], triangles.strengths[pairs].astype(np.float64)])
        first, second = average_ranks(np, backend.to_host(both)) - (len(pairs) + 1) / 2
        return first @ second > FOLLOWS_WEIGHTS * np.sqrt((first @ first) * (second @ second))

    readable = set(np.array(evidence.table.experiments)[permitted])
    return [
        name
        for place, name in enumerate(patterns.experiments)
        if name in readable and nearer[place] >= OFTEN_NEARER
        if nearer[place] >= SURELY_NEARER or follows_weights(place)
    ]


def _nearer(xp: Array, lead: Array, usable: Array) -> Array:
    """How often the recorded partner leads, less two standard errors."""
    count = xp.maximum(usable.sum(axis=0), 1)
    return (
        0.5
        + (xp.sign(lead) * usable).sum(axis=0, dtype=np.float64) / (2 * count)
        - 1 / xp.sqrt(count)
    )
