"""What the measurements say about one layer's edges: a learned distance, and the assay's reach."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.coordinates import Coordinates
from gpu_starplast.evidence.measurements import TO_UNIT_VARIANCE
from gpu_starplast.evidence.terms.base import Fitted, Formula, Term, Training, Vector
from gpu_starplast.numerics.canonical import agreeing_axes
from gpu_starplast.numerics.column_sums import ColumnSums
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans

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
    backend, table, xp = coordinates.backend, coordinates.table, coordinates.backend.xp
    is_linked = xp.zeros(len(table.ranks), dtype=bool)
    is_linked[edges.a] = is_linked[edges.b] = True
    linked, place = xp.flatnonzero(is_linked), (xp.cumsum(is_linked) - 1).astype(np.int32)
    among, ridge = Pairs(place[edges.a], place[edges.b]), RIDGE + RIDGE_GENES / len(linked)
    found = agreeing_axes(backend, among, coordinates.rows(linked), COMPONENTS, ridge)

    # A direction counts for as much as it tells linked genes from others.
    axes = found.axes * xp.sqrt(found.correlations / (1 - found.correlations**2))
    on_columns, centre = coordinates.on_columns(axes), found.mean @ axes
    spread = (on_columns * (coordinates.covariances @ axes)).sum(axis=1)
    scale = xp.maximum(spread.sum() + centre @ centre, 1e-12)
    shrunk = coordinates.covariance + REACH_RIDGE * xp.eye(len(axes))
    return Profile(
        on_columns / xp.sqrt(scale),
        centre / xp.sqrt(scale),
        spread / scale * (len(table.ranks) / table.counts),
        coordinates.on_columns(xp.linalg.solve(shrunk, found.mean)),
    )


class Experiments(Term):
    """Three features a profile: agreement and closeness of the two positions, and their reach.

    A missing value adds the distance of a typical one, so that absence is not agreement. The
    first two features split exactly by column, and a column that both genes lack gets nothing.
    """

    state: tuple[Profile, ...]

    name = "experiments"
    captions: ClassVar = {REACH: "whether this assay tends to detect such genes"}
    is_supervised = True

    @classmethod
    def learn(cls, training: Training) -> tuple[Profile, ...]:
        if not training.evidence.readable.any():
            return ()
        return (learn_profile(training.evidence.coordinates, training.edges),)

    @classmethod
    def average(cls, backend: Backend, folds: list[Fitted], own: Fitted | None) -> Fitted:
        """Profiles differ by fold, so they stand side by side."""
        mean = np.concatenate([fold.coefficients for fold in folds]) / len(folds)
        # Which genes one assay can detect says nothing of which genes belong together.
        mean[2::3] = 0
        return Fitted(mean, sum((fold.state for fold in folds), ()))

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
        experiments = np.array(self.evidence.table.experiments)[self.evidence.readable]
        return [*dict.fromkeys(experiments.tolist()), REACH]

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
        """An experiment's value is 1 less the mean difference between the genes' percentiles."""
        table, xp = self.evidence.table, self.backend.xp
        shared = table.measured[pairs.a] & table.measured[pairs.b]
        differences = xp.abs(table.ranks[pairs.a] - table.ranks[pairs.b]) * shared
        counts, gaps = self._by_experiment(shared).T, self._by_experiment(differences).T
        values = xp.where(counts > 0, 1 - gaps / xp.maximum(counts, 1), np.nan)
        return xp.concatenate([values, self.features(pairs)[2::3].mean(axis=0)[None]])

    def contributions(self, coefficients: Vector, pairs: Pairs) -> Array:
        table, backend, xp = self.evidence.table, self.backend, self.backend.xp
        parts, pulls = xp.zeros((len(self.sources), len(pairs))), []
        typical = xp.zeros(len(table.columns))
        reach = self._projected.own[2::3]
        parts[-1] = backend.to_device(coefficients[2::3]) @ (reach[:, pairs.a] + reach[:, pairs.b])
        for (agreement, closeness, _), profile, position in zip(
            coefficients.reshape(-1, 3), self.state, self._projected.positions, strict=True
        ):
            ends = xp.stack([position[pairs.a], position[pairs.b]])
            others = (agreement / 2 + closeness) * ends[::-1]
            pulls.append(others - closeness * ends - agreement * profile.centre)
            typical += closeness * profile.spread
        axes = xp.concatenate([profile.axes for profile in self.state], axis=1)
        axes = xp.ascontiguousarray(axes.T) * TO_UNIT_VARIANCE
        pull_a, pull_b = xp.concatenate(pulls, axis=2)
        for part in spans(len(pairs), backend.batch // (2 * len(table.columns))):
            a, b = pairs.a[part], pairs.b[part]
            by_column = (table.measured[a].view(np.uint8) + table.measured[b]).astype(np.float64)
            by_column *= typical
            for pull, genes in ((pull_a, a), (pull_b, b)):
                pulled = pull[part] @ axes
                pulled *= table.ranks[genes].astype(np.float64)
                by_column += pulled
            parts[:-1, part] = self._by_experiment(by_column).T
        return parts

    def weights(self, coefficients: Vector, sample: Pairs) -> Vector:
        """Without signs: an experiment has no single coefficient."""
        return np.abs(super().weights(coefficients, sample))

    @lazy
    def _by_experiment(self) -> ColumnSums:
        """Sums the permitted columns by experiment."""
        places = {name: place for place, name in enumerate(self.sources[:-1])}
        owners = np.array([places.get(name, -1) for name in self.evidence.table.experiments])
        return ColumnSums.of(self.backend, np.where(self.evidence.readable, owners, -1))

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
