"""What the measurements say about one layer's edges: a learned distance, and the assay's reach."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.coordinates import Coordinates
from gpu_starplast.evidence.measurements import TO_UNIT_VARIANCE
from gpu_starplast.evidence.terms.base import Formula, Vector
from gpu_starplast.evidence.terms.by_experiment import ExperimentTerm
from gpu_starplast.evidence.terms.details import GeneName
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.canonical import canonical_axes, whitening
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs

# Anything from 8 to 24 does equally well.
COMPONENTS = 16
# The ridge on the columns' covariance, with more of it for a layer that reaches few genes.
RIDGE, RIDGE_GENES = 0.1, 200
REACH_RIDGE = 1.0
# Reach is a gene's expected degree over the mean. The floor keeps its logarithm finite.
REACH_FLOOR, REACH_SHARPNESS = 0.1, 4.0
REACH = "assay_reach"


@dataclass(frozen=True, eq=False)
class Profile:
    """Learned from one layer's edges. Arrays have a row for each column of the table."""

    axes: Array  # take a gene's measurements to its position
    centre: Array  # the mean position of the ends of edges
    spread: Array  # each column's share of a measured gene's mean squared length
    reach: Array  # takes a gene's measurements to its expected degree over the mean, less 1


def learn_profile(coordinates: Coordinates, edges: Pairs) -> Profile:
    """`edges` are sorted, with the lower gene first."""
    table, xp = coordinates.table, coordinates.backend.xp
    moments = coordinates.moments(edges, xp.ones(len(edges)))
    ridge = RIDGE + RIDGE_GENES / int(xp.count_nonzero(moments.by_gene))
    whitener = whitening(xp, moments.within + ridge * xp.eye(len(moments.mean)))
    axes, correlations = canonical_axes(xp, moments.across, whitener, COMPONENTS)

    # A direction counts for as much as it tells linked genes from others.
    axes = axes * xp.sqrt(correlations / (1 - correlations**2))
    on_columns, centre = coordinates.on_columns(axes), moments.mean @ axes
    spread = (on_columns * (coordinates.covariances @ axes)).sum(axis=1)
    scale = xp.maximum(spread.sum() + centre @ centre, 1e-12)
    shrunk = coordinates.covariance + REACH_RIDGE * xp.eye(len(axes))
    return Profile(
        on_columns / xp.sqrt(scale),
        centre / xp.sqrt(scale),
        spread / scale * (len(table.ranks) / table.counts),
        coordinates.on_columns(xp.linalg.solve(shrunk, moments.mean)),
    )


class Experiments(ExperimentTerm):
    """Three features a profile: agreement and closeness of the two positions, and their reach.

    A missing value adds the distance of a typical one, so that absence is not agreement. The
    first two features split exactly by column, and a column that both genes lack gets nothing.
    """

    state: tuple[Profile, ...]

    name = "experiments"
    captions: ClassVar = ExperimentTerm.captions | {
        REACH: "whether this assay tends to detect such genes"
    }
    is_supervised = True

    @classmethod
    def learn(cls, training: Training) -> tuple[Profile, ...]:
        if not training.evidence.readable.any():
            return ()
        return (learn_profile(training.evidence.coordinates, training.edges),)

    @classmethod
    def save(cls, state: tuple[Profile, ...]) -> list[dict[str, Array]]:
        return [vars(profile) for profile in state]

    @classmethod
    def load(cls, stored: list[dict[str, Array]]) -> tuple[Profile, ...]:
        return tuple(Profile(**profile) for profile in stored)

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.full(3 * len(self.state), self.evidence.readable.any())

    @lazy
    def sources(self) -> list[str]:
        return [*super().sources, REACH]

    def features(self, pairs: Pairs) -> Array:
        backend = self.backend
        features = self._projected.own.take(pairs.a, axis=1)
        features += self._projected.own.take(pairs.b, axis=1)
        for number, position in enumerate(self._projected.positions):
            dots = backend.dot_pairs(position, position, pairs.a, pairs.b)
            features[3 * number] += dots
            features[3 * number + 1] += 2 * dots
        return features

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.own += self.backend.to_device(coefficients) @ self._projected.own
        weights = coefficients[::3] + 2 * coefficients[1::3]
        formula.products += zip(weights, self._projected.positions, strict=True)

    def values(self, pairs: Pairs) -> Array:
        reach = self.features(pairs)[2::3].mean(axis=0)
        return self.backend.xp.concatenate([super().values(pairs), reach[None]])

    def contributions(self, coefficients: Vector, pairs: Pairs) -> Array:
        reach = self._projected.own[2::3]
        of_reach = self.backend.to_device(coefficients[2::3]) @ (
            reach[:, pairs.a] + reach[:, pairs.b]
        )
        return self.backend.xp.concatenate(
            [super().contributions(coefficients, pairs), of_reach[None]]
        )

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        return [*super().details(coefficients, pair, name), self.captions[REACH]]

    def pulls(self, coefficients: Vector, pairs: Pairs) -> tuple[Array, Array, Array, Array]:
        xp, pulls = self.backend.xp, []
        typical = xp.zeros(len(self.evidence.table.columns))
        for (agreement, closeness, _), profile, position in zip(
            coefficients.reshape(-1, 3), self.state, self._projected.positions, strict=True
        ):
            ends = xp.stack([position[pairs.a], position[pairs.b]])
            others = (agreement / 2 + closeness) * ends[::-1]
            pulls.append(others - closeness * ends - agreement * profile.centre)
            typical += closeness * profile.spread
        pull_a, pull_b = xp.concatenate(pulls, axis=2)
        return xp.concatenate([each.axes for each in self.state], axis=1), pull_a, pull_b, typical

    @lazy
    def _projected(self) -> "_Projected":
        table, backend, xp = self.evidence.table, self.backend, self.backend.xp
        readable, count = backend.to_device(self.evidence.readable)[:, None], len(self.state)
        axes = [profile.axes for profile in self.state]
        reaches = xp.stack([profile.reach for profile in self.state], axis=1)
        weights = xp.concatenate([*axes, reaches], axis=1) * (readable * TO_UNIT_VARIANCE)
        spreads = xp.stack([profile.spread for profile in self.state], axis=1) * readable
        positions = [xp.empty((len(table.ranks), each.shape[1])) for each in axes]
        expected, typical = xp.empty((2, count, len(table.ranks)))

        def project(genes: slice) -> None:
            projected, start = table.ranks[genes].astype(np.float64) @ weights, 0
            for position in positions:
                position[genes] = projected[:, start : start + position.shape[1]]
                start += position.shape[1]
            expected[:, genes] = projected[:, start:].T
            typical[:, genes] = (table.measured[genes].astype(np.float64) @ spreads).T

        backend.map(project, table.strips(backend))
        own = xp.empty((count, 3, len(table.ranks)))
        for rows, profile, position in zip(own, self.state, positions, strict=True):
            rows[0], rows[1] = position @ -profile.centre, -(position * position).sum(axis=1)
        own[:, 1] += typical
        own[:, 2] = _log_reach(xp, 1 + expected)
        return _Projected(positions, own.reshape(3 * count, -1))


class _Projected(NamedTuple):
    positions: list[Array]  # for each profile, a row a gene
    own: Array  # a row a feature: what each gene adds to it, whatever its partner


def _log_reach(xp: Any, expected: Array) -> Array:
    return xp.log(REACH_FLOOR + xp.logaddexp(0.0, REACH_SHARPNESS * expected) / REACH_SHARPNESS)
