"""From the folds' models to the one that ranks: the gate, the mean, and Platt scaling."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Backend
from gpu_starplast.evidence.terms import Vector
from gpu_starplast.model.model import Model
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.spectral import Embedding

# Evidence that can be read is worth more than a smaller gain than this.
MIN_GAIN = 0.01
# Where nothing is predictable Platt's slope may come out negative, which would turn every
# recorded edge against its pair. Held here, all probabilities are simply near one half.
MIN_SLOPE = 1e-3


@dataclass(frozen=True)
class Gate:
    """Whether the embedding's gain in AUROC against degree-matched non-pairs is real."""

    gain: float
    standard_error: float

    @staticmethod
    def of(gains: Vector, edges: Vector) -> "Gate":
        error = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else np.inf
        return Gate(float(np.average(gains, weights=edges)), float(error))

    @property
    def is_open(self) -> bool:
        return self.gain > max(MIN_GAIN, 2 * self.standard_error)


def mean_model(backend: Backend, models: list[Model], own: Model | None = None) -> Model:
    """The mean over folds, which counts zero where a source was held out.

    Each fold has singular vectors of its own, so they stand side by side. Those of other folds
    have seen a fold's layer: to score its test pairs, pass its model as `own` to use only its.
    """
    shared = [name for name in models[0].coefficients if name != "embedding"]
    mean = {
        name: np.mean([model.coefficients[name] for model in models], axis=0) for name in shared
    }
    intercept = float(np.mean([model.intercept for model in models]))
    sources = [own] if own else models
    embeddings = [model.embedding for model in sources if model.embedding]
    if not embeddings:
        return Model(intercept, mean)
    weights = [model.coefficients["embedding"] for model in sources]
    firsts = np.cumsum([0, *map(len, weights)])
    joined = Embedding(
        backend.xp.concatenate([each.vectors for each in embeddings], axis=1),
        np.concatenate(
            [each.groups + first for each, first in zip(embeddings, firsts, strict=False)]
        ),
    )
    return Model(intercept, mean | {"embedding": np.concatenate(weights) / len(sources)}, joined)


def platt(backend: Backend, positives: Vector, negatives: Vector) -> tuple[float, float]:
    """The intercept and slope that turn these held-out logits into calibrated ones."""
    xp, logits = backend.xp, np.r_[positives, negatives]
    labels = xp.arange(len(logits)) < len(positives)
    intercept, slope = fit_logistic(backend, xp.asarray(logits)[None], labels)
    if slope < MIN_SLOPE:
        return -MIN_SLOPE * float(logits.mean()), MIN_SLOPE
    return float(intercept), float(slope)
