"""L2 logistic regression by Newton's method, run to an optimum that every backend shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.fusing import fused
from gpu_starplast.numerics.pairs import spans

Vector = NDArray[np.float64]

# Newton squares the error, so what is left after a step this small is round-off.
LAST_STEP = 3e-7
# Near-separable features gain about one logit a step, and the penalty stops them well before.
MAX_STEPS = 100
# A fit on more rows than this starts from a rough fit on every `THINNING`-th row.
THIN_ABOVE, THINNING, ROUGH_STEP = 16_000, 7, 0.3
# Keeps the odds, and sums of them, finite in a step that overshoots.
LARGEST_HALF_LOGIT = 300.0


def sigmoid(xp: Any, logits: Array) -> Array:
    return 1.0 / (1.0 + xp.exp(xp.minimum(-logits, 700.0)))


def fit_logistic(
    backend: Backend,
    features: Array,
    labels: Array,
    *,
    guess: Vector | None = None,
    balanced: bool = True,
) -> Vector:
    """The intercept and coefficients at C = 1, on the host.

    `features` has one float64 row per feature, and `labels` is boolean with both classes present.
    A `guess` near the answer saves steps.
    """
    positives, rows = int(labels.sum()), len(labels)
    by_class = (rows / (2 * positives), rows / (2 * (rows - positives))) if balanced else (1.0, 1.0)
    weights = backend.xp.where(labels, *by_class)
    start = backend.start_fit(features, labels, weights) if len(features) else None
    problem = _Problem(
        backend, features, backend.xp.where(labels, -1.0, 1.0), backend.xp.sqrt(weights)
    )
    return problem.solve(guess if start is None else start, LAST_STEP)


class _Problem:
    """`signs` is -1 for a positive and 1 for a negative. `roots` are those of the weights."""

    def __init__(self, backend: Backend, features: Array, signs: Array, roots: Array) -> None:
        self.backend, self.features, self.signs, self.roots = backend, features, signs, roots
        self.penalised = np.arange(len(features) + 1) > 0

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
        # Beside a nearly constant feature, round-off keeps the steps large with nothing to gain.
        if gradient @ np.linalg.solve(hessian, gradient) < loss * 1e-9:
            return point
        raise ArithmeticError("the logistic fit did not converge")

    def _rough_start(self) -> Vector:
        # Where a batch holds every row, a pass costs its launches alone and thinning saves nothing.
        if len(self.signs) <= THIN_ABOVE or self.features.size <= self.backend.batch:
            return np.zeros(len(self.penalised))
        thin = self.backend.xp.ascontiguousarray(self.features[:, ::THINNING])
        signs, roots = self.signs[::THINNING], self.roots[::THINNING] * THINNING**0.5
        return _Problem(self.backend, thin, signs, roots).solve(None, ROUGH_STEP)

    def _expand(self, point: Vector) -> tuple[float, Vector, Vector]:
        """The loss, its gradient and its Hessian, from one matrix product and one transfer."""
        xp, size = self.backend.xp, len(point)
        slopes, moments = self.backend.to_device(point[1:]), np.zeros((size + 2, size + 2))
        for rows in spans(len(self.signs), self.backend.batch // size):
            features = self.features[:, rows]
            scaled = xp.empty((size + 2, features.shape[1]))
            known = slopes @ features, point[0], self.signs[rows], self.roots[rows]
            _fill_roots(xp, *known, scaled[0], scaled[size], scaled[size + 1])
            xp.multiply(features, scaled[0], out=scaled[1:size])
            moments += self.backend.to_host(scaled @ scaled.T)
        return (
            moments[-1, -1] + point[1:] @ point[1:] / 2,
            moments[size, :size] + self.penalised * point,
            moments[:size, :size] + np.diag(self.penalised + 1e-12),
        )


@fused
def _fill_roots(
    xp: Any,
    logits: Array,
    intercept: float,
    signs: Array,
    roots: Array,
    curvature: Array,
    pull: Array,
    loss: Array,
) -> None:
    """Rows whose products are the Hessian, the gradient (curvature by pull) and the loss."""
    # The root of the odds on the wrong class, from which all three follow.
    wrong = xp.exp(xp.minimum((logits + intercept) * signs * 0.5, LARGEST_HALF_LOGIT))
    odds, weighted = wrong * wrong, roots * wrong
    curvature[...] = weighted / (odds + 1.0)
    pull[...] = weighted * signs
    loss[...] = roots * xp.sqrt(xp.log1p(odds))
