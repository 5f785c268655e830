"""Permutation tests and bootstrap intervals. `scores` holds the rows of each proxy's components."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import spans
from gpu_starplast.numerics.ranges import run_bounds, tally
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.proxies.separability import Comparison, membership

CONFIDENCE = 0.95
# A class and a stratum must fit beside the random bits of one sort key.
CLASS_BITS, RANDOM_BITS = 8, 39
# Draws made at a time. This is not the backend's batch, since all backends must draw the same.
DRAWS = 2**18
# A component within this many standard errors of the best could truly be the best.
NEAR_BEST_ERRORS = 4


def permutation_p_values(
    comparison: Comparison, scores: list[Array], resamples: int, stream: Stream
) -> NDArray[np.float64]:
    """For each proxy, how often its best component does as well with the classes shuffled.

    Classes are shuffled within strata, and the best component is chosen afresh every time.
    """
    backend, xp = comparison.backend, comparison.backend.xp
    observed = [np.abs(comparison.class_sums(each)).sum(axis=1).max() for each in scores]
    order = np.argsort(comparison.strata, kind="stable")
    fixed = xp.asarray((comparison.strata << CLASS_BITS + RANDOM_BITS | comparison.classes)[order])
    rows = xp.concatenate(scores)[:, xp.asarray(order)]
    firsts = np.cumsum([0] + [len(each) for each in scores[:-1]])

    def best(count: int, stream: Stream) -> NDArray[np.float64]:
        keys = stream.bits(count * len(order), RANDOM_BITS).reshape(count, -1) << CLASS_BITS
        classes = xp.sort(keys | fixed, axis=1) & (2**CLASS_BITS - 1)
        # Scores add up to 0, so the first class's sum follows from the others.
        total, first = xp.zeros((count, len(rows))), xp.zeros((count, len(rows)))
        for each in range(1, comparison.counts.shape[1]):
            sums = xp.rint((classes == each).astype(np.float64) @ rows.T)
            total += xp.abs(sums)
            first -= sums
        return np.maximum.reduceat(backend.to_host(total + xp.abs(first)), firsts, axis=1)

    as_good = (_resample(comparison, best, resamples, stream) >= observed).sum(axis=0)
    return (1 + as_good) / (1 + resamples)


def bootstrap_margins(
    comparison: Comparison, scores: list[Array], resamples: int, stream: Stream
) -> NDArray[np.float64]:
    """For each proxy, half the width of an interval around its separability. Needs one stratum.

    A percentile interval of a maximum sits too high, and never reaches 0. So this is a simultaneous
    band: the distance within which all near-best components stay when each class is resampled.
    """
    xp, graphs, sizes = comparison.backend.xp, len(comparison.classes), comparison.counts[0]
    by_class = xp.asarray(np.argsort(comparison.classes, kind="stable"))
    firsts = xp.asarray(np.repeat(np.cumsum(sizes) - sizes, sizes))
    choices = xp.asarray(np.repeat(sizes, sizes))
    near_best = [_near_best(comparison, each) for each in scores]

    def largest_shift(count: int, stream: Stream) -> NDArray[np.float64]:
        draws = firsts + stream.integers(count * graphs, xp.tile(choices, count)).reshape(count, -1)
        cells = (by_class[draws] * count + xp.arange(count)[:, None]).ravel()
        weights = tally(xp, cells, cells.size).reshape(graphs, count)
        shifts = [xp.stack([each.shift(weights) for each in own]).max(axis=0) for own in near_best]
        return comparison.backend.to_host(xp.stack(shifts, axis=1))

    shifts = _resample(comparison, largest_shift, resamples, stream)
    return np.quantile(shifts, CONFIDENCE, axis=0, method="higher") / comparison.class_pairs.sum()


def _resample(
    comparison: Comparison, draw: Callable[[int, Stream], Any], resamples: int, stream: Stream
) -> NDArray[np.float64]:
    def draw_part(part: slice) -> Any:
        return draw(part.stop - part.start, stream.named(part.start))

    parts = spans(resamples, DRAWS // len(comparison.classes))
    return np.concatenate(comparison.backend.map(draw_part, parts))


class _Component:
    """One row of scores, sorted once into cells of equal score and class."""

    def __init__(self, comparison: Comparison, scores: Array, sums: NDArray[np.float64]) -> None:
        self.xp = xp = comparison.backend.xp
        keys = scores.astype(np.int64) * 2**CLASS_BITS + xp.asarray(comparison.classes)
        self.order = xp.argsort(keys)
        bounds = run_bounds(xp, keys[self.order])
        cells = keys[self.order[bounds[:-1]]]
        self.lasts, self.classes = bounds[1:] - 1, cells & (2**CLASS_BITS - 1)
        levels = cells >> CLASS_BITS
        self.ties = [xp.searchsorted(levels, levels, side=side) for side in ("left", "right")]
        self.sums = xp.asarray(sums)

    def shift(self, weights: Array) -> Array:
        """How far the class sums move in each resample. `weights` counts each graph's draws."""
        xp = self.xp
        below = xp.zeros((len(self.lasts) + 1, weights.shape[1]))
        below[1:] = xp.cumsum(weights[self.order], axis=0, dtype=np.int32)[self.lasts]
        totals = (below[self.ties[0]] + below[self.ties[1]] - len(weights)) * (
            below[1:] - below[:-1]
        )
        sums = xp.rint(totals.T @ membership(xp, self.classes, len(self.sums)))
        return xp.abs(sums - self.sums).sum(axis=1)


def _near_best(comparison: Comparison, scores: Array) -> list[_Component]:
    graphs, sums = len(comparison.classes), comparison.class_sums(scores)
    squares = comparison.backend.to_host((scores.astype(np.int64) ** 2).sum(axis=1))
    errors = np.sqrt(squares / (graphs * (graphs - 1))) * np.sqrt(comparison.class_pairs).sum()
    totals = np.abs(sums).sum(axis=1)
    kept = np.flatnonzero(totals + NEAR_BEST_ERRORS * errors >= totals.max())
    return [_Component(comparison, scores[row], sums[row]) for row in kept.tolist()]
