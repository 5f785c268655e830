"""Each gene's nearest genes, found without any of the annotations on which they will vote."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.measurements import RankTable
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import spans
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.storage.contents import Contents, Ranking

VOTERS = 20
# A neighbour's weight grows by e to this power for each standard deviation of the stored logits.
SHARPNESS = 2.0
# Sort keys are rounded to this, so that round-off cannot order two tied neighbours.
GRID = 2.0**-20
# The LDA reads this many labelled genes, unlabelled genes and columns at most.
LABELLED, UNLABELLED, COLUMNS = 2000, 700, 600
PLACES = LABELLED + UNLABELLED
# On the within-class covariance of columns of ranks, whose variance is at most a twelfth.
RIDGE = 0.015
# An axis fades out as its ratio of variance between classes to variance within falls below this.
WEAK_AXIS = 0.15
# Distances worked out at a time.
CELLS = 2**18


class Voters(NamedTuple):
    """A row a gene, nearest first. An empty place has the weight 0."""

    genes: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class RankedVoters:
    """The best stored partners in the default ranking, which was taught on no set of this space."""

    ranking: Ranking
    groups: Array

    def __call__(self, genes: Array) -> Voters:
        """Genes of one group are annotated together, so they never vote on each other."""
        rows, pairs = np.full(len(self.groups), -1), self.ranking.pairs
        rows[genes] = np.arange(len(genes))
        is_asked = rows >= 0
        # In this order, each gene's partners ascend.
        second, first = np.flatnonzero(is_asked[pairs.b]), np.flatnonzero(is_asked[pairs.a])
        asked, partners = (
            np.r_[pairs.b[second], pairs.a[first]],
            np.r_[pairs.a[second], pairs.b[first]],
        )
        kept = np.flatnonzero(self.groups[asked] != self.groups[partners])
        scores = (self.ranking.logits[np.r_[second, first][kept]] - self._scale[0]) / self._scale[1]
        rows, partners, scores = rows[asked[kept]], partners[kept], scores.clip(-100, 100)
        order = np.argsort((rows << 32) - np.rint(scores / GRID).astype(np.int64), kind="stable")
        counts = np.bincount(rows, minlength=len(genes))
        places = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
        order, places = order[places < VOTERS], places[places < VOTERS]
        found = Voters(np.zeros((len(genes), VOTERS), np.int32), np.zeros((len(genes), VOTERS)))
        found.genes[rows[order], places] = partners[order]
        found.weights[rows[order], places] = np.exp(SHARPNESS * scores[order])
        return found

    @lazy
    def _scale(self) -> tuple[float, float]:
        """Undoes the calibration, so that the seed has no bearing."""
        logits = self.ranking.logits
        return (float(logits.mean()), float(logits.std()) or 1.0) if len(logits) else (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class LdaVoters:
    """The nearest genes on a label's discriminant axes, for a label that the ranking has read.

    Unlabelled genes are a class too, and take their share of the vote. A gene that is like none of
    the labelled ones then gets few votes for any class.
    """

    table: RankTable
    columns: Array
    groups: Array
    is_quiet: Array  # such genes are alike only in what was not seen, and get no votes
    axes: Array
    genes: Array  # those that may vote
    positions: Array
    multiples: Array  # how many genes each stands for, where only a sample votes

    @staticmethod
    def of(contents: Contents, readable: Array, classes: Array, is_held_out: Array) -> "LdaVoters":
        """`classes` is -1 for no label. The axes are fitted without the held-out genes."""
        table, columns = contents.evidence.table, np.flatnonzero(readable)
        columns, stream = columns[:: len(columns) // COLUMNS + 1], Stream.fixed(np, "voters")
        sides = np.flatnonzero(classes >= 0), np.flatnonzero(classes < 0)
        samples = [
            side[stream.sample(len(side), most)]
            for side, most in zip(sides, (LABELLED, UNLABELLED), strict=True)
        ]
        genes, sizes = np.concatenate(samples), [len(each) for each in samples]
        multiples = np.repeat([len(side) for side in sides] / np.maximum(sizes, 1), sizes)
        profiles, fitted = _profiles(table, columns, genes), ~is_held_out[genes]
        axes = _discriminant_axes(profiles[fitted], classes[genes[fitted]] + 1)
        groups = contents.genes.table["group"].to_numpy()
        return LdaVoters(
            table, columns, groups, contents.quiet, axes, genes, profiles @ axes, multiples
        )

    def __call__(self, genes: Array) -> Voters:
        count = min(VOTERS, len(self.genes))
        found = Voters(np.zeros((len(genes), count), np.int32), np.zeros((len(genes), count)))
        halves, groups = (self.positions**2).sum(axis=1) / 2, self.groups[self.genes]
        for part in spans(len(genes), CELLS // len(self.genes)):
            profiles = _profiles(self.table, self.columns, genes[part])
            distances = halves - (profiles @ self.axes) @ self.positions.T
            is_relative = self.groups[genes[part], None] == groups
            distances[is_relative] = 1 / GRID
            # The voter's place in the key breaks ties, and comes out of the partition.
            keys = np.rint(distances / GRID).astype(np.int64) * PLACES + np.arange(len(groups))
            nearest = np.sort(np.partition(keys, count - 1)[:, :count]) % PLACES
            weights = self.multiples[nearest] / (1 + 3 * np.arange(count) / count)
            weights[np.take_along_axis(is_relative, nearest, 1)] = 0
            weights[self.is_quiet[genes[part]] | ~profiles.any(axis=1)] = 0
            found.genes[part], found.weights[part] = self.genes[nearest], weights
        return found


def _profiles(table: RankTable, columns: Array, genes: Array) -> Array:
    return table.ranks[genes].take(columns, axis=1).astype(np.float64)


def _discriminant_axes(profiles: Array, classes: Array) -> Array:
    """Shrunk LDA, as in `annotate` but of the measurements alone, which needs no SciPy."""
    one_hot, genes = np.eye(classes.max() + 1)[classes], len(classes)
    sizes, mean = one_hot.sum(axis=0), profiles.mean(axis=0)[:, None]
    between = (profiles.T @ one_hot - mean * sizes) / np.sqrt(np.maximum(sizes, 1) * genes)
    within = profiles.T @ profiles / genes - mean @ mean.T - between @ between.T
    axes = np.linalg.solve(within + RIDGE * np.eye(len(within)), between)
    ratios, rotation = np.linalg.eigh(between.T @ axes)
    ratios = np.maximum(ratios, 0)
    return axes @ rotation * (np.sqrt(ratios) / (ratios + WEAK_AXIS))
