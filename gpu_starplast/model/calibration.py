"""The embedding's gate, and Platt scaling."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Backend
from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.numerics.logistic import fit_logistic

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

    @property
    def facts(self) -> dict[str, float | str]:
        return {"embedding_gain": self.gain, "embedding_gate": "open" if self.is_open else "closed"}


def platt(backend: Backend, positives: Vector, negatives: Vector) -> tuple[float, float]:
    """The intercept and slope that turn these held-out logits into calibrated ones."""
    xp, logits = backend.xp, np.r_[positives, negatives]
    labels = xp.arange(len(logits)) < len(positives)
    intercept, slope = fit_logistic(
        backend, backend.to_device(logits)[None], labels, guess=np.array([0.0, 1.0])
    )
    if slope < MIN_SLOPE:
        return -MIN_SLOPE * float(logits.mean()), MIN_SLOPE
    return float(intercept), float(slope)
