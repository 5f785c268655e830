"""What every term provides. Training, testing, the search and the queries all go through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms.details import GeneName
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.sparse import Rows

Vector = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(eq=False)
class Formula:
    """A model as whole-matrix operations, for scoring tiles of pairs. The logit is their sum."""

    own: Array  # own[a] + own[b]
    edges: list[Callable[[Array], Array]] = field(default_factory=list)  # f(edge numbers)
    products: list[tuple[Array, Array]] = field(default_factory=list)  # (w * rows[a]) . rows[b]
    paths: list[tuple[float, Rows, Rows]] = field(default_factory=list)  # w log(1 + near @ far)
    classes: list[tuple[float, Array]] = field(default_factory=list)  # w where codes are equal


@dataclass(frozen=True, eq=False)
class Fitted:
    """A term's part of a model."""

    coefficients: Vector  # 0 for a feature that was not used
    state: Any = None  # what `Term.learn` gave


@dataclass(frozen=True, eq=False)
class Term(ABC):
    """A family of features. Their number and order are the same in every fold."""

    evidence: Evidence
    state: Any = None

    # Its key in a model and in a saved space.
    name: ClassVar[str]
    # What a reader is told of each source that it computes. No layer may take these names.
    captions: ClassVar[dict[str, str]] = {}
    # Whether `learn` reads the known pairs, and so gains from seeing all of them after the test.
    is_supervised: ClassVar[bool] = False

    # Whether a feature may leave a monotone model for being negative or negligible.
    is_prunable: ClassVar[bool] = True

    # Learning.

    @classmethod
    def learn(cls, training: Training) -> Any:
        """The state that the term needs besides the evidence."""
        return None

    def trainable(self, training: Training) -> Mask:
        """Marks the features that get a coefficient."""
        return self.usable

    def constrained(self, coefficients: Vector, training: Training, edge_floor: float) -> Vector:
        """The fitted coefficients, after any rule that the fit itself cannot keep."""
        return coefficients

    @classmethod
    def average(cls, backend: Backend, folds: list[Fitted], own: Fitted | None) -> Fitted:
        """The mean over folds. `own` is given when the mean will score that fold's test pairs."""
        mean = np.mean([fold.coefficients for fold in folds], axis=0)
        return Fitted(mean)

    # Saving.

    @classmethod
    def save(cls, state: Any) -> Any:
        """The state as dicts, lists, numbers and arrays."""
        return state and vars(state)

    @classmethod
    def load(cls, stored: Any) -> Any:
        return None

    # Scoring.

    @property
    @abstractmethod
    def usable(self) -> Mask:
        """For each feature, whether this evidence may give it."""

    @property
    def sources(self) -> list[str]:
        """The names under which the usable features are reported."""
        return list(self.captions)

    @abstractmethod
    def features(self, pairs: Pairs) -> Array:
        """A float64 row for each usable feature."""

    @abstractmethod
    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        """Add the usable features, with these coefficients."""

    # Explaining.

    def values(self, pairs: Pairs) -> Array:
        """A row for each source: what a reader would call its value. Here, its first feature."""
        features = self.features(pairs)
        return features[:: len(features) // len(self.sources)]

    def contributions(self, coefficients: Vector, pairs: Pairs) -> Array:
        """A row for each source: its part of the logit. Here each has an equal run of features."""
        parts = self.features(pairs) * self.backend.to_device(coefficients)[:, None]
        run = len(coefficients) // len(self.sources)
        return parts.reshape(len(self.sources), run, len(pairs)).sum(axis=1)

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        """For each source, what lets a reader check its part in one pair. Here, its caption."""
        return [self.captions.get(source, "") for source in self.sources]

    def weights(self, coefficients: Vector, sample: Pairs) -> Vector:
        """Each source's standard deviation of contribution, with the sign of its coefficient."""
        spreads = self.backend.to_host(self.contributions(coefficients, sample).std(axis=1))
        return spreads * np.sign(coefficients) if len(coefficients) == len(spreads) else spreads

    @property
    def backend(self) -> Backend:
        return self.evidence.backend
