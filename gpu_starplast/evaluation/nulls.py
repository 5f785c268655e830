"""The three nulls: non-pairs that are ever harder to tell from edges by fame alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

NULLS = ("random", "degree_matched", "configuration")
# Fine enough to take fame away, coarse enough to leave each bin a choice of genes.
DEGREE_BINS = 12
# Further draws for a negative whose first was an edge. Only near-cliques use them all up.
TRIES = 16
# Shuffles of a rewiring's bad pairs before they are given up.
ATTEMPTS = 5


@dataclass(frozen=True, eq=False)
class Pool:
    """The genes that non-pairs are drawn from."""

    backend: Backend
    genes: np.ndarray  # ascending, on the host
    degrees: np.ndarray  # of all genes in the graph that the model reads, on the host

    def anywhere(self, ends: Array, stream: Stream) -> Array:
        return self._bins[0][stream.integers(len(ends), len(self.genes))]

    def alike(self, ends: Array, stream: Stream) -> Array:
        """For each end, a gene from its bin of degree."""
        members, starts, sizes = self._bins
        return members[starts[ends] + stream.integers(len(ends), sizes[ends])]

    @lazy
    def _bins(self) -> tuple[Array, Array, Array]:
        """The pool in order of bin, and for each gene where its bin starts and how long it is."""
        ascending = np.sort(self.degrees[self.genes])
        cuts = ascending[np.arange(1, DEGREE_BINS) * (len(ascending) - 1) // DEGREE_BINS]
        bins = np.searchsorted(cuts, np.arange(self.degrees.max() + 1)).astype(np.int8)[
            self.degrees
        ]
        sizes = np.bincount(bins[self.genes], minlength=DEGREE_BINS)
        members = self.genes[np.argsort(bins[self.genes], kind="stable")].astype(np.int32)
        starts, sizes = self.backend.to_device(np.stack([np.cumsum(sizes) - sizes, sizes])[:, bins])
        return self.backend.to_device(members), starts, sizes


@dataclass(frozen=True, eq=False)
class Nulls:
    """Draws one negative per positive from a pool of genes, avoiding some edges."""

    graph: Graph  # numbers every edge
    avoided: Array  # by edge number
    pool: Pool

    def draw(self, null: str, positives: Pairs, stream: Stream) -> Pairs:
        xp, stream = self.graph.backend.xp, stream.named(null)
        if not len(positives):
            return positives
        if null == "configuration":
            return self.rewirings(positives, 1, stream)[0]
        choose = self.pool.anywhere if null == "random" else self.pool.alike
        wanted = xp.concatenate([positives.a, positives.b])
        drawn = choose(wanted, stream).reshape(2, -1)
        again = xp.flatnonzero(self._is_bad(drawn))
        if len(again):
            # All tries at once: on a GPU, a round costs its launches and not its draws.
            wanted = xp.tile(xp.take(wanted.reshape(2, -1), again, axis=1), TRIES)
            tries = choose(wanted.ravel(), stream.named("again")).reshape(2, -1)
            bad = self._is_bad(tries)
            first = bad.reshape(TRIES, -1).argmin(axis=0) * len(again) + xp.arange(len(again))
            drawn[:, again] = xp.take(tries, first, axis=1)
            drawn = _without(xp, drawn, again[bad[first]])
        return Pairs(drawn[0], drawn[1])

    def rewirings(self, positives: Pairs, count: int, stream: Stream) -> tuple[Pairs, Array]:
        """The ends shuffled and paired again, `count` times: the pairs, and whose each is.

        The ends of a bad pair are shuffled among themselves, so that hubs, which meet each other
        most, keep their degree.
        """
        xp = self.graph.backend.xp
        # An end is sorted as one integer: its rewiring, then random bits, then its gene.
        gene_bits, copy_shift = self.graph.genes.bit_length(), 63 - count.bit_length()
        gene_mask, noise_bits = 2**gene_bits - 1, copy_shift - gene_bits

        def shuffled(ends: Array, attempt: int) -> tuple[Array, Array]:
            noise = stream.named(attempt).bits(ends.size, noise_bits) << gene_bits
            ends = xp.sort(ends.ravel() | noise) & (gene_mask | -(2**copy_shift))
            ends = ends.reshape(-1, 2).T
            return ends, xp.flatnonzero(self._is_bad(_genes(ends, gene_mask)))

        copies = xp.arange(count)[:, None] << copy_shift
        ends, again = shuffled(copies | xp.concatenate([positives.a, positives.b]), 0)
        for attempt in range(1, ATTEMPTS):
            if len(again) > 1:
                ends[:, again], bad = shuffled(ends[:, again], attempt)
                again = again[bad]
        ends = _without(xp, ends, again)
        return Pairs(*_genes(ends, gene_mask)), ends[0] >> copy_shift

    def _is_bad(self, ends: Array) -> Array:
        return (ends[0] == ends[1]) | self.avoided[self.graph.edge_numbers(Pairs(ends[0], ends[1]))]


def _genes(ends: Array, mask: int) -> Array:
    return (ends & mask).astype(np.int32, order="C")


def _without(xp: Any, ends: Array, failed: Array) -> Array:
    if not len(failed):
        return ends
    kept = xp.ones(ends.shape[1], dtype=bool)
    kept[failed] = False
    return xp.take(ends, xp.flatnonzero(kept), axis=1)
