"""Whether a layer is better than random: its edges against rewirings that keep every degree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.network import MIN_EDGES
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# Edges looked at, and the three-step paths tried for each.
SAMPLE, PATH_TRIES = 4000, 8
# A pair stands out if it beats one of these shares of the rewired pairs. The lower ones are for
# dense layers, in which many rewired pairs fall within a module again.
NULL_QUANTILES = (0.5, 0.8, 0.95)
# Standard errors by which more edges than rewired pairs must stand out.
SIGNIFICANT = 4.5
# A layer has full weight when this share of its edges stand out beyond chance.
FULL_EXCESS = 0.04
# Reliability is a whole number of eighths, so that round-off cannot change it.
LEVELS = 8
# Rewiring a few baits and their preys gives much the same edges again, which tests nothing.
MIN_BAITS = 20


@dataclass(frozen=True, eq=False)
class RewiredSample:
    """Some of a layer's edges, then as many rewired pairs."""

    pairs: Pairs
    edges: int

    @staticmethod
    def of(graph: Graph, edges: Pairs, stream: Stream) -> "RewiredSample | None":
        """None for a layer that is too small to judge."""
        xp, degrees = graph.backend.xp, graph.degrees
        if len(edges) < MIN_EDGES:
            return None
        if float((1 / xp.maximum(degrees[edges.a], degrees[edges.b])).sum()) < MIN_BAITS - 1e-6:
            return None
        sample = edges[stream.named("edges").sample(len(edges), SAMPLE)]
        ends = stream.named("ends").integers(2 * len(sample), len(graph.partners))
        rewired = Pairs(*graph.partners[ends].reshape(2, -1))
        return RewiredSample(Pairs.join(xp, [sample, rewired[rewired.a != rewired.b]]), len(sample))

    def reliability(self, scores: np.ndarray) -> float:
        """From 0 to 1, by how many of the edges stand out on a score of the pairs."""
        of_edges, of_rewired = scores[: self.edges], scores[self.edges :]
        bars = np.quantile(of_rewired, NULL_QUANTILES, method="higher")[:, None]
        share, chance = (of_edges > bars).mean(axis=1), (of_rewired > bars).mean(axis=1)
        error = np.sqrt((share * (1 - share) + chance * (1 - chance)) / self.edges)
        excess = np.where(share - chance > SIGNIFICANT * error, share - chance, 0).max()
        return float(min(np.ceil(LEVELS * excess / FULL_EXCESS), LEVELS) / LEVELS)

    def best(self, graph: Graph, *scores: Callable[[Pairs], Array]) -> float:
        """The highest reliability on any of these scores. Later ones are worked out if needed."""
        found = 0.0
        for score in scores:
            if found < 1:
                found = max(found, self.reliability(graph.backend.to_host(score(self.pairs))))
        return found


def shared_partners(graph: Graph, pairs: Pairs) -> Array:
    """Adamic-Adar over the roots of both degrees, or else hubs would always stand out."""
    products = graph.degrees[pairs.a] * graph.degrees[pairs.b]
    return graph.adamic_adar(pairs) / graph.backend.xp.sqrt(products + 1.0)


def three_step_paths(graph: Graph, stream: Stream, pairs: Pairs) -> Array:
    """How many of a few random partners of `a` are linked to random partners of `b`.

    Two-hybrid and bait-prey networks have these where others have triangles.
    """
    xp = graph.backend.xp
    a, b = xp.tile(pairs.a, PATH_TRIES), xp.tile(pairs.b, PATH_TRIES)
    x, y = (
        graph.partners[
            graph.offsets[end] + stream.named(side).integers(len(end), graph.degrees[end])
        ]
        for side, end in enumerate((a, b))
    )
    return (graph.contains(Pairs(x, y)) & (x != b) & (y != a)).reshape(PATH_TRIES, -1).sum(axis=0)
