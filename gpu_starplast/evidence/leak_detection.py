"""Finding what restates a held-out layer, where the manifest does not say so."""

import numpy as np

from gpu_starplast.evidence.computed_layers import best_column_subset
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.guard import Removal
from gpu_starplast.evidence.row_patterns import RowPatterns
from gpu_starplast.evidence.triangles import SAMPLE, Triangles, share_nearer
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranks import average_ranks

# The fewest edges on which a column or layer is judged.
MIN_MEASURED, MIN_COMMON = 100, 20
# The correlation with degree at which a column counts a gene's edges.
COUNTS_EDGES = 0.8
# A source column: nearly equal at the ends of edges, and more so than across open triangles.
AGREES, COLUMN_NEARER = 0.92, 0.53
# A source experiment tells recorded partners from others very often; or often, while its
# correlations also follow the edges' weights.
SURELY_NEARER, OFTEN_NEARER, FOLLOWS_WEIGHTS = 0.75, 0.66, 0.4
# The share of either layer's edges that makes one a copy of the other.
COPY = 0.8
# The Spearman correlation at which two layers have the same weights.
SAME_WEIGHTS = 0.98
# How the reason of each removal made here begins.
FOUND = "found to"


def find_leaks(
    evidence: Evidence, patterns: RowPatterns, layer: str, triangles: Triangles
) -> tuple[list[Removal], bool]:
    """The readable columns and layers that give away `layer`, and whether more seem to."""
    found = [
        Removal("layer", copy, f"{FOUND} copy {layer}")
        for copy in _copies(evidence, layer, triangles)
    ]
    table, permitted = evidence.table, evidence.readable
    if len(triangles.a) < MIN_MEASURED or not permitted.any():
        return found, False
    counts_edges, is_source, agreement = _telling_columns(evidence, triangles, permitted)
    is_source |= np.isin(
        table.experiments, _source_experiments(evidence, patterns, triangles, permitted)
    )
    nearer, subset = best_column_subset(evidence, triangles, agreement * ~is_source)
    is_source |= subset & (nearer >= SURELY_NEARER)
    for marked, what in ((counts_edges, "count the edges"), (is_source, "be a source")):
        columns = np.array(table.columns)[marked & permitted].tolist()
        found += [Removal("column", c, f"{FOUND} {what} of {layer}") for c in columns]
    return found, OFTEN_NEARER <= nearer < SURELY_NEARER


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
        # This one may be the strongest part of the other, whose weights then rank it alike.
        edges = own[xp.flatnonzero(records[row][own])[:: len(own) // SAMPLE + 1]]
        both = network.strengths[:, edges][
            backend.to_device(np.array([row, network.layers.index(layer)]))
        ]
        theirs, ours = average_ranks(np, backend.to_host(both)) - (len(edges) + 1) / 2
        if theirs @ ours > SAME_WEIGHTS * np.sqrt((theirs @ theirs) * (ours @ ours)):
            return True
        # A layer of whole classes may hold this one too, but then closes its triangles.
        across = network.graph.edge_numbers(Pairs(triangles.a, triangles.c))
        closed = records[row][across] & triangles.is_open
        return 2 * int(closed.sum()) < int(triangles.is_open.sum())

    return [other for other in evidence.layers if is_copy(network.layers.index(other))]


def _telling_columns(
    evidence: Evidence, triangles: Triangles, permitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Marks the columns that follow degree, and those whose values the edges were cut from.

    Also gives each column's correlation across edges, or 0 where it cannot be judged.
    """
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
        nearer = share_nearer(xp, xp.abs(at_a - at_c) - xp.abs(at_a - at_b), usable)
        is_source[is_source] = backend.to_host(nearer) >= COLUMN_NEARER
    return (
        counts_edges,
        is_source,
        judged * (1 - steps / np.maximum(spread, 1e-6)) * (spread > 1e-6),
    )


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
        share_nearer(xp, to_b - to_c, usable & patterns.known[c] & triangles.is_open[:, None])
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
