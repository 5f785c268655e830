"""The features of a pair. Training, testing, calibration and queries all get them from here."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.spectral import Embedding

Vector = NDArray[np.float64]


class Term(Protocol):
    """A family of features. Their number and order are the same in every fold."""

    @property
    def sources(self) -> list[str]:
        """For each feature, the name under which it is reported."""

    @property
    def usable(self) -> NDArray[np.bool_]:
        """For each feature, whether this evidence may give it."""

    def features(self, pairs: Pairs) -> Array:
        """A float64 row for each usable feature."""


@dataclass(frozen=True, eq=False)
class Layers:
    """Two features a layer: the edge's percentile, and whether it is recorded at all."""

    evidence: Evidence

    @property
    def sources(self) -> list[str]:
        return [layer for layer in self.evidence.network.layers for _ in range(2)]

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([layer in self.evidence.layers for layer in self.sources], dtype=bool)

    def features(self, pairs: Pairs) -> Array:
        network, xp = self.evidence.network, self.evidence.backend.xp
        rows = xp.asarray(np.flatnonzero(self.usable[::2]))
        found = xp.take(network.strengths[rows], network.graph.edge_numbers(pairs), axis=1)
        features = xp.empty((2 * len(rows), len(pairs)))
        features[::2], features[1::2] = found, found > 0
        return features


@dataclass(frozen=True, eq=False)
class Similarity:
    """The cosine of the two genes' measurements."""

    evidence: Evidence

    @property
    def sources(self) -> list[str]:
        return ["measurement_similarity"]

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([self.evidence.permits(self.evidence.table.columns).any()])

    def features(self, pairs: Pairs) -> Array:
        return self.evidence.cosines.exact(pairs)[None]


@dataclass(frozen=True, eq=False)
class SharedPartners:
    """log(1 + Adamic-Adar) on the union of the layers."""

    evidence: Evidence

    @property
    def sources(self) -> list[str]:
        return ["shared_partners"]

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([len(self.evidence.graph.partners) > 0])

    def features(self, pairs: Pairs) -> Array:
        return self.evidence.backend.xp.log1p(self.evidence.graph.adamic_adar(pairs))[None]


@dataclass(frozen=True, eq=False)
class SharedLabels:
    """Whether the genes have the same orthogroup, or the same Pfam entry."""

    evidence: Evidence

    @property
    def sources(self) -> list[str]:
        return [f"same_{label.casefold()}" for label in self.evidence.labels]

    @property
    def usable(self) -> NDArray[np.bool_]:
        return self.evidence.permits(list(self.evidence.labels))

    def features(self, pairs: Pairs) -> Array:
        labels = zip(self.evidence.labels.values(), self.usable, strict=True)
        same = [(c[pairs.a] == c[pairs.b]) & (c[pairs.a] >= 0) for c, usable in labels if usable]
        return self.evidence.backend.xp.stack(same).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Degrees:
    """The sum and the minimum of log degree. Only for models that show what fame alone can do."""

    evidence: Evidence

    @property
    def sources(self) -> list[str]:
        return ["degree", "degree"]

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.full(2, len(self.evidence.graph.partners) > 0)

    def features(self, pairs: Pairs) -> Array:
        xp = self.evidence.backend.xp
        logs = xp.log1p(self.evidence.graph.degrees.astype(np.float64))
        first, second = logs[pairs.a], logs[pairs.b]
        return xp.stack([first + second, xp.minimum(first, second)])


@dataclass(frozen=True, eq=False)
class Spectral:
    """The products of the genes' singular vectors, summed over each group of equal values."""

    evidence: Evidence
    embedding: Embedding

    @property
    def sources(self) -> list[str]:
        return ["embedding"] * len(self.usable)

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.ones(self.embedding.groups.max(initial=-1) + 1, dtype=bool)

    def features(self, pairs: Pairs) -> Array:
        backend, vectors, xp = (
            self.evidence.backend,
            self.embedding.vectors,
            self.evidence.backend.xp,
        )
        pooling = xp.asarray(np.eye(len(self.usable))[:, self.embedding.groups])
        features = xp.empty((len(pooling), len(pairs)))
        for part in spans(len(pairs), backend.batch // (2 * vectors.shape[1])):
            products = xp.take(vectors, pairs.a[part], axis=0)
            products *= xp.take(vectors, pairs.b[part], axis=0)
            features[:, part] = pooling @ products.T
        return features
