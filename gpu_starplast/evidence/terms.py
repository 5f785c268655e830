"""The features of a pair. Training, testing, calibration and queries all get them from a term."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend, Sparse
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.numerics.graph import FIXED_POINT
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.spectral import Embedding

Vector = NDArray[np.float64]


# Gives `near` and `far`: whole for None, else enough of them for some genes' rows of the product.
Paths = Callable[[Array | None], tuple[Sparse, Sparse]]


@dataclass(eq=False)
class Formula:
    """A model as whole-matrix operations, for scoring tiles of pairs. The logit is their sum."""

    own: Array  # own[a] + own[b]
    # A layer's strengths by edge number, its slope and what being recorded is worth.
    layers: list[tuple[Array, float, float]] = field(default_factory=list)
    products: list[tuple[Array, Array]] = field(default_factory=list)  # (w * rows[a]) . rows[b]
    paths: list[tuple[float, Paths]] = field(default_factory=list)  # w log(1 + near @ far)
    classes: list[tuple[float, Array]] = field(default_factory=list)  # w where codes are equal


class Term(ABC):
    """A family of features. Their number and order are the same in every fold."""

    @property
    @abstractmethod
    def usable(self) -> NDArray[np.bool_]:
        """For each feature, whether this evidence may give it."""

    @property
    @abstractmethod
    def sources(self) -> list[str]:
        """The names under which the usable features are reported."""

    @abstractmethod
    def features(self, pairs: Pairs) -> Array:
        """A float64 row for each usable feature."""

    @abstractmethod
    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        """Add the usable features, with these coefficients."""

    def values(self, pairs: Pairs) -> Array:
        """A row for each source: what a reader would call its value. Here, its first feature."""
        features = self.features(pairs)
        return features[:: len(features) // len(self.sources)]

    def shares(self, coefficients: Vector, pairs: Pairs) -> Array:
        """A row for each source: its part of the logit. Here each has an equal run of features."""
        shares = self.features(pairs)
        for row, coefficient in enumerate(coefficients):
            shares[row] *= coefficient
        run = len(coefficients) // len(self.sources)
        return shares.reshape(len(self.sources), run, len(pairs)).sum(axis=1)

    def weights(self, coefficients: Vector, sample: Pairs, backend: Backend) -> Vector:
        """Each source's standard deviation of contribution, with the sign of its coefficient."""
        spreads = backend.to_host(self.shares(coefficients, sample).std(axis=1))
        return spreads * np.sign(coefficients) if len(coefficients) == len(spreads) else spreads


@dataclass(frozen=True, eq=False)
class Layers(Term):
    """Two features a layer: the edge's percentile, and whether it is recorded at all."""

    evidence: Evidence

    @lazy
    def usable(self) -> NDArray[np.bool_]:
        return np.isin(self.evidence.network.layers, self.sources).repeat(2)

    @lazy
    def _rows(self) -> Array:
        return self.evidence.backend.to_device(np.flatnonzero(self.usable[::2]))

    @property
    def sources(self) -> list[str]:
        return self.evidence.layers

    def features(self, pairs: Pairs) -> Array:
        network, xp = self.evidence.network, self.evidence.backend.xp
        found = xp.take(network.strengths, network.graph.edge_numbers(pairs), axis=1)
        found = found[self._rows]
        features = xp.empty((2 * len(found), len(pairs)))
        features[::2], features[1::2] = found, found > 0
        return features

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        network = self.evidence.network
        for layer, (slope, base) in zip(self.sources, coefficients.reshape(-1, 2), strict=True):
            if slope or base:
                formula.layers.append((network.strengths[network.layers.index(layer)], slope, base))

    def weights(self, coefficients: Vector, sample: Pairs, backend: Backend) -> Vector:
        """From the layers' sizes, as a sample, half of it edges, would miss the small ones."""
        network, (slopes, bases) = self.evidence.network, coefficients.reshape(-1, 2).T
        shares = np.array(network.sizes)[self.usable[::2]] / (2 * len(network.edges))
        return np.sqrt(shares * ((1 - shares) * (bases + slopes / 2) ** 2 + slopes**2 / 12))


@dataclass(frozen=True, eq=False)
class Similarity(Term):
    """The cosine of the two genes' measurements."""

    evidence: Evidence

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([self.evidence.readable.any()])

    @property
    def sources(self) -> list[str]:
        return ["measurement_similarity"]

    def features(self, pairs: Pairs) -> Array:
        return self.evidence.cosines.exact(pairs)[None]

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        formula.products.append((coefficients[0], self.evidence.cosines.scaled(np.float64)))


@dataclass(frozen=True, eq=False)
class SharedPartners(Term):
    """log(1 + Adamic-Adar) on the union of the layers."""

    evidence: Evidence

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([len(self.evidence.graph.partners) > 0])

    @property
    def sources(self) -> list[str]:
        return ["shared_partners"]

    def features(self, pairs: Pairs) -> Array:
        return self.evidence.backend.xp.log1p(self.evidence.graph.adamic_adar(pairs))[None]

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        formula.paths.append((float(coefficients[0]), self._paths))

    def _paths(self, genes: Array | None) -> tuple[Sparse, Sparse]:
        graph = self.evidence.graph
        near = graph if genes is None else graph.rows(genes)
        far = graph if genes is None else graph.rows(near.partners)
        return near.matrix(graph.worth[near.partners] / FIXED_POINT), far.matrix(far.ones)


@dataclass(frozen=True, eq=False)
class SharedLabels(Term):
    """Whether the genes have the same orthogroup, or the same Pfam entry."""

    evidence: Evidence

    @property
    def usable(self) -> NDArray[np.bool_]:
        return self.evidence.permits(list(self.evidence.labels))

    @property
    def sources(self) -> list[str]:
        return [f"same_{label.casefold()}" for label in self._codes]

    def features(self, pairs: Pairs) -> Array:
        same = [(c[pairs.a] == c[pairs.b]) & (c[pairs.a] >= 0) for c in self._codes.values()]
        return self.evidence.backend.xp.stack(same).astype(np.float64)

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        formula.classes += zip(coefficients.tolist(), self._codes.values(), strict=True)

    @property
    def _codes(self) -> dict[str, Array]:
        labels = zip(self.evidence.labels.items(), self.usable, strict=True)
        return dict(label for label, usable in labels if usable)


@dataclass(frozen=True, eq=False)
class Degrees(Term):
    """The sum and the minimum of log degree, for the models that show what fame alone can do."""

    evidence: Evidence

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.full(2, len(self.evidence.graph.partners) > 0)

    @property
    def sources(self) -> list[str]:
        return ["degree"]

    def features(self, pairs: Pairs) -> Array:
        xp = self.evidence.backend.xp
        logs = xp.log1p(self.evidence.graph.degrees.astype(np.float64))
        first, second = logs[pairs.a], logs[pairs.b]
        return xp.stack([first + second, xp.minimum(first, second)])

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        raise TypeError("a model that reads degree never ranks")


@dataclass(frozen=True, eq=False)
class Spectral(Term):
    """The products of the genes' singular vectors, summed over each group of equal values."""

    backend: Backend
    embedding: Embedding

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.ones(max(self.embedding.groups, default=-1) + 1, dtype=bool)

    @property
    def sources(self) -> list[str]:
        return ["embedding"]

    def features(self, pairs: Pairs) -> Array:
        vectors, xp = self.embedding.vectors, self.backend.xp
        pooling = self.backend.to_device(np.eye(len(self.usable))[:, self.embedding.groups])
        features = xp.empty((len(pooling), len(pairs)))
        for part in spans(len(pairs), self.backend.batch // (2 * vectors.shape[1])):
            products = xp.take(vectors, pairs.a[part], axis=0)
            products *= xp.take(vectors, pairs.b[part], axis=0)
            features[:, part] = pooling @ products.T
        return features

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        weights = self.backend.to_device(coefficients[self.embedding.groups])
        formula.products.append((weights, self.embedding.vectors))

    def values(self, pairs: Pairs) -> Array:
        return self.features(pairs).sum(axis=0)[None]
