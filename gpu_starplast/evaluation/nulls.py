"""The three nulls: non-pairs that are ever harder to tell from edges by fame alone."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

NULLS = ("random", "degree_matched", "configuration")
# Fine enough to take fame away, coarse enough to leave each bin a choice of genes.
DEGREE_BINS = 12
# Draws for a negative in each round: one, which nearly always serves, then many for the rest.
TRIES = (1, 16)
# Shuffles of a rewiring's bad pairs before they are given up. Only near-cliques get that far.
ATTEMPTS = 5


@dataclass(frozen=True, eq=False)
class Nulls:
    """Draws one negative per positive among the genes of `pool`, avoiding some edges."""

    graph: Graph  # numbers every edge
    avoided: Array  # by edge number
    pool: np.ndarray  # ascending genes, on the host
    degrees: np.ndarray  # of all genes in the graph that the model reads, on the host

    def draw(self, null: str, positives: Pairs, stream: Stream) -> Pairs:
        stream = stream.named(null)
        if null == "configuration":
            return self.rewirings(positives, 1, stream)[0]
        xp, (members, starts, sizes) = self.graph.backend.xp, self._bins
        wanted, found = xp.stack([positives.a, positives.b]), []
        for attempt, tries in enumerate(TRIES):
            ends = (xp.tile(wanted, tries) if tries > 1 else wanted).ravel()
            draws = stream.named(attempt)
            if null == "random":
                places = draws.integers(len(ends), len(members))
            else:
                places = starts[ends] + draws.integers(len(ends), sizes[ends])
            drawn = members[places].reshape(2, -1)
            bad = self._is_bad(Pairs(drawn[0], drawn[1]))
            if tries > 1:
                each = xp.arange(wanted.shape[1])
                first_good = bad.reshape(tries, -1).argmin(axis=0) * len(each) + each
                drawn, bad = drawn[:, first_good], bad[first_good]
            again = xp.flatnonzero(bad)
            found.append(xp.take(drawn, xp.flatnonzero(~bad), axis=1) if len(again) else drawn)
            if not len(again):
                break
            wanted = wanted[:, again]
        return Pairs(*xp.concatenate(found, axis=1))

    def rewirings(self, positives: Pairs, count: int, stream: Stream) -> tuple[Pairs, Array]:
        """The ends shuffled and paired again, `count` times: the pairs, and whose each is.

        The ends of a bad pair are shuffled among themselves, so that hubs, which meet each other
        most, keep their degree.
        """
        xp = self.graph.backend.xp
        gene_bits, copy_bits = self.graph.genes.bit_length(), count.bit_length()
        copies = xp.arange(count)[:, None] << (63 - copy_bits)
        ends = (copies | xp.concatenate([positives.a, positives.b])).ravel()
        noise, found = 63 - copy_bits - gene_bits, []
        for attempt in range(ATTEMPTS):
            draws = stream.named(attempt).bits(len(ends), noise) << gene_bits
            ends = (xp.sort(ends | draws) & ~((2**noise - 1) << gene_bits)).reshape(-1, 2)
            genes = (ends & (2**gene_bits - 1)).astype(np.int32)
            bad = self._is_bad(Pairs(genes[:, 0], genes[:, 1]))
            found.append(ends[xp.flatnonzero(~bad)])
            ends = ends[xp.flatnonzero(bad)].ravel()
            if not len(ends):
                break
        ends = xp.concatenate(found)
        a, b = ((ends[:, side] & (2**gene_bits - 1)).astype(np.int32) for side in (0, 1))
        return Pairs(a, b), ends[:, 0] >> (63 - copy_bits)

    def _is_bad(self, pairs: Pairs) -> Array:
        return (pairs.a == pairs.b) | self.avoided[self.graph.edge_numbers(pairs)]

    @lazy
    def _bins(self) -> tuple[Array, Array, Array]:
        """The pool in order of bin, and for each gene where its bin starts and how long it is."""
        cuts = np.quantile(self.degrees[self.pool], np.arange(1, DEGREE_BINS) / DEGREE_BINS)
        bins = np.searchsorted(cuts, self.degrees).astype(np.int8)
        sizes = np.bincount(bins[self.pool], minlength=DEGREE_BINS)
        members = self.pool[np.argsort(bins[self.pool], kind="stable")].astype(np.int32)
        xp = self.graph.backend.xp
        starts = np.cumsum(sizes) - sizes
        return xp.asarray(members), xp.asarray(starts[bins]), xp.asarray(sizes[bins])
