"""What a recorded edge is worth: never less than nothing, and nothing if the layer is random."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.evaluation.folds import MIN_EDGES
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms import Vector
from gpu_starplast.model.model import Model

# Standard deviations by which a layer must favour edges over non-pairs. A random layer meets
# a few training pairs by chance, and a weight fitted to those can be large.
SUPPORT = 4.0
# Logits for an edge when no layer at all could be weighed: about seven to one.
UNWEIGHED = 2.0
# An edge that walks may take adds to its genes' degrees, which thins their other paths a little.
LEAST_WALKED = 0.4


def supported(in_positives: Vector, in_negatives: Vector, share: float) -> NDArray[np.bool_]:
    """Whether each layer records more of the positives than their `share` of all pairs explains."""
    hits = in_positives + in_negatives
    return in_positives - share * hits > SUPPORT * np.sqrt(hits * share * (1 - share))


def never_lowering(coefficients: Vector, least: Vector) -> Vector:
    """The effects of a layer's weakest and strongest edges, each held at its `least` or above."""
    slopes, bases = coefficients.reshape(-1, 2).T
    weakest, strongest = np.maximum(bases, least), np.maximum(bases + slopes, least)
    return np.column_stack([strongest - weakest, weakest]).ravel()


def has_weight(model: Model) -> NDArray[np.bool_]:
    return np.abs(model.coefficients["layers"]).reshape(-1, 2).sum(axis=1) > 0


def too_small(evidence: Evidence) -> NDArray[np.bool_]:
    return np.array(evidence.network.sizes) < MIN_EDGES


def borrowing(model: Model, borrowers: NDArray[np.bool_], lenders: list[Model]) -> Model:
    """The model in which these layers have the median effect of a layer that a fold did weigh."""
    lent = [each.coefficients["layers"].reshape(-1, 2)[~borrowers] for each in lenders]
    middles = np.concatenate(lent) @ [0.5, 1.0]
    effects = model.coefficients["layers"].reshape(-1, 2).copy()
    effects[borrowers] = 0, np.median(middles[middles > 0]) if middles.any() else UNWEIGHED
    return replace(model, coefficients=model.coefficients | {"layers": effects.ravel()})
