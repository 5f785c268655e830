"""L2 logistic regression by Newton's method, run to an optimum that every backend shares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.pairs import spans

Vector = NDArray[np.float64]

# Newton squares the error, so what is left after a step this small is round-off.
LAST_STEP = 3e-7
# Near-separable features gain about one logit a step, and the penalty stops them well before.
MAX_STEPS = 100
# A fit on more rows than this starts from a rough fit on every `THINNING`-th row.
THIN_ABOVE, THINNING, ROUGH_STEP = 16_000, 7, 0.3


def sigmoid(xp: Any, logits: Array) -> Array:
    return 1.0 / (1.0 + xp.exp(-xp.clip(logits, -700.0, 700.0)))


def fit_logistic(backend: Backend, features: Array, labels: Array) -> Vector:
    """The intercept and coefficients at C = 1 with balanced classes, on the host.

    `features` has one float64 row per feature, and `labels` is boolean with both classes present.
    """
    positives, rows = int(labels.sum()), len(labels)
    weights = backend.xp.where(labels, rows / (2 * positives), rows / (2 * (rows - positives)))
    problem = _Problem(backend, features, labels, weights)
    start = backend.start_fit(features, labels, weights) if len(features) else None
    return problem.solve(start, LAST_STEP)


@dataclass(frozen=True)
class _Problem:
    backend: Backend
    features: Array
    labels: Array
    weights: Array

    def solve(self, start: Vector | None, last_step: float) -> Vector:
        point = self._rough_start() if start is None else start
        loss, gradient, hessian = self._expand(point)
        for _ in range(MAX_STEPS):
            step = np.linalg.solve(hessian, gradient)
            if np.abs(step).max() < last_step:
                return point - step
            # The slack lets through steps whose gain is lost in the loss's own round-off.
            while (trial := self._expand(point - step))[0] > loss * (1 + 1e-12):
                step /= 2
            point, (loss, gradient, hessian) = point - step, trial
        raise ArithmeticError("the logistic fit did not converge")

    def _rough_start(self) -> Vector:
        # Where a batch holds every row, a pass costs its launches alone and thinning saves nothing.
        if len(self.labels) <= THIN_ABOVE or self.features.size <= self.backend.batch:
            return np.zeros(len(self.features) + 1)
        thin = self.backend.xp.ascontiguousarray(self.features[:, ::THINNING])
        labels, weights = self.labels[::THINNING], self.weights[::THINNING] * THINNING
        return _Problem(self.backend, thin, labels, weights).solve(None, ROUGH_STEP)

    def _expand(self, point: Vector) -> tuple[float, Vector, Vector]:
        """The loss, its gradient and its Hessian, brought to the host in one transfer."""
        xp, size = self.backend.xp, len(point)
        coefficients = xp.asarray(point[1:])
        logits = coefficients @ self.features + point[0]
        chances = sigmoid(xp, logits)
        slopes = self.weights * (chances - self.labels)
        roots = xp.sqrt(self.weights * chances * (1.0 - chances))
        truth = xp.maximum(xp.where(self.labels, chances, 1.0 - chances), 1e-300)

        moments = xp.zeros((size + 1, size))
        for rows in spans(len(logits), self.backend.batch // size):
            scaled = xp.empty((size, rows.stop - rows.start))
            scaled[0] = roots[rows]
            xp.multiply(self.features[:, rows], roots[rows], out=scaled[1:])
            moments[:size] += scaled @ scaled.T
        moments[size, 0] = slopes.sum()
        moments[size, 1:] = self.features @ slopes
        fit = (self.weights * xp.log(truth)).sum()
        found = self.backend.to_host(xp.concatenate([moments.ravel(), fit.reshape(1)]))

        penalised = np.arange(size) > 0
        hessian, gradient = found[: size * size].reshape(size, size), found[size * size : -1]
        loss = point[1:] @ point[1:] / 2 - found[-1]
        return loss, gradient + penalised * point, hessian + np.diag(penalised + 1e-12)
