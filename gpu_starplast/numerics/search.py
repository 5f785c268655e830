"""Each gene's best partners among all genes, in tiles: float32 proposes and float64 decides."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend, Workers
from gpu_starplast.numerics.pairs import Pairs, spans

# Proposed beyond those wanted, so that the cut-off is rarely in doubt.
SPARE = 3


class PairScores(Protocol):
    """A symmetric score of pairs. A pair that must not be chosen scores minus infinity."""

    @property
    def backend(self) -> Backend: ...

    @property
    def genes(self) -> int: ...

    @property
    def error(self) -> float:
        """A bound on the difference between `rough` and `exact`."""

    def rough(self, rows: slice, columns: slice) -> Array:
        """A fresh float32 tile."""

    def exact(self, pairs: Pairs) -> Array:
        """Float64 scores of pairs that may be chosen."""

    def exact_rows(self, genes: Array) -> Array:
        """Fresh float64 scores of these genes against every gene."""


@dataclass(frozen=True, eq=False)
class Partners:
    """One row a gene, best first and ties by gene. Empty places have the partner -1."""

    partners: Array
    scores: Array


def best_partners(
    scores: PairScores,
    count: int,
    *,
    workers: Workers | None = None,
    proposal: Partners | None = None,
) -> Pairs:
    """Each gene with its `count` best other genes, sorted by gene and then by partner.

    A `proposal` has `count + SPARE` rough ones.
    """
    xp = scores.backend.xp
    proposal = proposal or _propose(scores, count + SPARE, workers or scores.backend)
    best, rough = proposal.partners[:, :count].copy(), proposal.scores
    # Where the first one left out is clearly worse than the last one kept, float32 has decided.
    is_close = rough[:, count] + 2 * scores.error >= rough[:, count - 1]
    genes = xp.flatnonzero(is_close & (proposal.partners[:, count] >= 0)).astype(np.int32)
    if len(genes):
        best[genes] = _decided(
            scores, genes, Partners(proposal.partners[genes], rough[genes]), count
        )
    best.sort(axis=1)
    places = xp.flatnonzero(best >= 0)
    return Pairs((places // count).astype(np.int32), best.ravel()[places])


def _decided(scores: PairScores, genes: Array, proposal: Partners, count: int) -> Array:
    """The best partners of these genes, by rescoring their rows of the proposal."""
    xp, filled = scores.backend.xp, proposal.partners >= 0
    rows, places = xp.nonzero(filled)
    exact = xp.full(filled.shape, -np.inf)
    exact[rows, places] = scores.exact(Pairs(genes[rows], proposal.partners[rows, places]))
    best = _first(scores.backend, Partners(proposal.partners, exact), count)
    # A gene left out of a full proposal might yet tie with, or beat, the last one kept.
    in_doubt = filled[:, -1] & (proposal.scores[:, -1] + scores.error >= best.scores[:, -1])
    rows = xp.flatnonzero(in_doubt)
    best.partners[rows] = exact_partners(scores, genes[rows], count).partners
    return best.partners


def exact_partners(scores: PairScores, genes: Array, count: int) -> Partners:
    """The `count` best other genes of each of `genes`, without a proposal."""
    backend, xp = scores.backend, scores.backend.xp
    best = _empty(backend, len(genes), count, np.float64)

    def fill(rows: slice) -> None:
        tile = scores.exact_rows(genes[rows])
        tile[xp.arange(len(tile)), genes[rows]] = -np.inf
        backend.update_top_k(tile, rows.start, 0, best.scores, best.partners, mirror=False)

    backend.map(fill, spans(len(genes), backend.tile**2 // (2 * scores.genes)))
    return best


def _propose(scores: PairScores, count: int, workers: Workers) -> Partners:
    backend = scores.backend
    strips = spans(scores.genes, -(-backend.tile // backend.stretch))
    # Each share fills lists of its own from nothing, which costs more than a few tiles do.
    parts = 1 if workers is backend else min(workers.workers, -(-scores.genes // backend.tile))
    found = workers.map(partial(_scan, scores, count), [strips[k::parts] for k in range(parts)])
    return _merged(backend, found, count)


def _scan(scores: PairScores, count: int, strips: list[slice]) -> Partners:
    """The best in these rows of the upper triangle, each tile updating the genes of both sides."""
    backend, genes, width = (
        scores.backend,
        scores.genes,
        scores.backend.tile * scores.backend.stretch,
    )
    unused: list[Partners] = []
    # Hides the diagonal and what lies below it.
    order = backend.xp.arange(max(rows.stop - rows.start for rows in strips))
    below = backend.xp.where(order[:, None] >= order, np.float32(-np.inf), np.float32(0))

    def scan(rows: slice) -> None:
        """Lists pass from strip to strip, so there are only as many as threads that took part."""
        try:
            best = unused.pop()
        except IndexError:
            best = _empty(backend, genes, count, np.float32)
        height = rows.stop - rows.start
        for first in range(rows.start, genes, width):
            tile = scores.rough(rows, slice(first, min(first + width, genes)))
            if first == rows.start:
                tile[:, :height] += below[:height, :height]
            backend.update_top_k(tile, rows.start, first, best.scores, best.partners, mirror=True)
        unused.append(best)

    backend.map(scan, strips)
    return _merged(backend, unused, count)


def _merged(backend: Backend, found: list[Partners], count: int) -> Partners:
    if len(found) == 1:
        return found[0]
    xp = backend.xp
    partners = xp.concatenate([part.partners for part in found], axis=1)
    rough = xp.concatenate([part.scores for part in found], axis=1)
    return _reordered(xp, Partners(partners, rough), xp.argsort(-rough, axis=1)[:, :count])


def _empty(backend: Backend, genes: int, count: int, kind: type) -> Partners:
    shape, xp = (genes, count), backend.xp
    return Partners(xp.full(shape, -1, dtype=np.int32), xp.full(shape, -np.inf, dtype=kind))


def _first(backend: Backend, found: Partners, count: int) -> Partners:
    xp = backend.xp
    found = _reordered(xp, found, xp.argsort(found.partners, axis=1))
    return _reordered(xp, found, xp.argsort(-found.scores, axis=1, kind="stable")[:, :count])


def _reordered(xp: Array, found: Partners, order: Array) -> Partners:
    return Partners(
        xp.take_along_axis(found.partners, order, axis=1),
        xp.take_along_axis(found.scores, order, axis=1),
    )
