"""A weighted kNN classifier: which genes vote, what each vote weighs, and the confidence."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.queries.annotate.features import Features
from gpu_starplast.queries.annotate.lda import TrainingFold, lda_coordinates
from gpu_starplast.queries.annotate.nearest import nearest

# Neighbours for each gene. More change no call, as the further ones weigh next to nothing.
NEIGHBOURS = 60
# In choosing neighbours, an edge of full strength takes this much off the distance.
EDGE_DISCOUNT = 4.0
# The fit of the weights starts with this coefficient of nearness, and 0 for each layer.
FIRST_COEFFICIENT = 2.0
# Added to a class's share of the vote, so that a gene whose class got no vote has a finite loss.
SHARE_FLOOR = 0.003
# An L2 penalty that steadies a fit on a few genes, and hardly matters with a few dozen.
PENALTY = 0.05


@dataclass(frozen=True, eq=False)
class _GeneRows:
    """Arrays that each have a row for every one of `genes`."""

    genes: Array

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


@dataclass(frozen=True, eq=False)
class Neighbours(_GeneRows):
    """A column for each of a gene's nearest training genes, which are its voters."""

    voters: Array
    classes: Array
    similarities: Array  # along a last axis: minus the distance, then the edge in each layer

    def weights(self, coefficients: Array) -> Array:
        """Each voter's part of the vote: a softmax of its similarities times the coefficients."""
        scores = self.similarities @ coefficients
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Predictions(_GeneRows):
    classes: Array  # the winner of the vote, and the runner-up
    shares: Array  # of the vote, for those two
    confidence: Array  # the chance that the winner is right
    voters: Array
    weights: Array


class NeighbourSearch:
    """Finds neighbours. It reads the classes of the training folds it is given, and no others."""

    def __init__(self, features: Features, k: int) -> None:
        self.features, self.k, genes = features, k, len(features.profiles)
        self.layers = features.backend.map(_normalise_by_degree, features.layers)
        self.discounts = EDGE_DISCOUNT * sum(self.layers, csr_array((genes, genes)))

    def find(self, genes: Array, training: list[TrainingFold]) -> Neighbours:
        points = lda_coordinates(self.features, training)
        voters = np.concatenate([fold.genes for fold in training])
        classes = np.concatenate([fold.classes for fold in training])
        discounts = self.discounts[genes][:, voters]
        chosen, discounted = nearest(
            self.features.backend, points[genes], points[voters], discounts, self.k
        )
        similarities = np.empty((*chosen.shape, 1 + len(self.layers)))
        cells = np.arange(len(genes)).repeat(self.k), voters[chosen].ravel()
        for place, layer in enumerate(self.layers if len(genes) else (), 1):
            similarities[:, :, place] = layer[genes][cells].reshape(chosen.shape)
        edges = np.einsum("ijk->ij", similarities[:, :, 1:])
        similarities[:, :, 0] = -discounted - EDGE_DISCOUNT * edges
        return Neighbours(genes, voters[chosen], classes[chosen], similarities)


@dataclass(frozen=True, eq=False)
class KnnClassifier:
    coefficients: Array  # of nearness and of an edge in each layer; never negative
    platt: Array  # from the winner's share and the gene's typicality to the chance of being right
    typicality: Array  # of every gene

    @staticmethod
    def fit(neighbours: Neighbours, truth: Array, typicality: Array) -> "KnnClassifier":
        """Fit on genes of known class that were not in the training folds of `neighbours`."""
        agrees = neighbours.classes == truth[:, None]

        def vote_loss(coefficients: Array) -> tuple[float, Array]:
            weights = neighbours.weights(coefficients)
            share = (weights * agrees).sum(axis=1, keepdims=True)
            slopes = weights * (agrees - share) / (share + SHARE_FLOOR)
            gradient = -np.tensordot(slopes, neighbours.similarities, 2)
            return -np.log(share + SHARE_FLOOR).sum(), gradient

        start = np.r_[FIRST_COEFFICIENT, np.zeros(neighbours.similarities.shape[2] - 1)]
        coefficients = _minimise(vote_loss, start, [0.0] * len(start))
        classes, shares = _top_two(neighbours.classes, neighbours.weights(coefficients))
        design, right = _platt_design(shares, typicality[neighbours.genes]), classes[:, 0] == truth
        # Platt's targets: a run of right calls, however long, does not make the next one certain.
        targets = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))

        def platt_loss(platt: Array) -> tuple[float, Array]:
            logits = design @ platt
            loss = (np.logaddexp(0, logits) - targets * logits).sum()
            return loss, (sigmoid(np, logits) - targets) @ design

        platt = _minimise(platt_loss, np.array([0.0, 1.0, 0.0]), [None, 0.0, 0.0])
        return KnnClassifier(coefficients, platt, typicality)

    def predict(self, neighbours: Neighbours) -> Predictions:
        genes, weights = neighbours.genes, neighbours.weights(self.coefficients)
        classes, shares = _top_two(neighbours.classes, weights)
        confidence = sigmoid(np, _platt_design(shares, self.typicality[genes]) @ self.platt)
        return Predictions(genes, classes, shares, confidence, neighbours.voters, weights)


def _normalise_by_degree(layer: csr_array) -> csr_array:
    """An edge between hubs counts for less."""
    scales = (layer.sum(axis=1) + 1) ** -0.5
    scaled = layer.data * scales.repeat(np.diff(layer.indptr)) * scales[layer.indices]
    return csr_array((np.sqrt(scaled), layer.indices, layer.indptr), layer.shape)


def _top_two(classes: Array, weights: Array) -> tuple[Array, Array]:
    """The two classes with most of each gene's vote, and their shares of it."""
    width = classes.max(initial=1) + 1
    cells = np.arange(len(classes))[:, None] * width + classes
    shares = np.bincount(cells.ravel(), weights.ravel(), len(classes) * width).reshape(-1, width)
    top = np.argsort(-shares.round(10), axis=1, kind="stable")[:, :2]
    return top, np.take_along_axis(shares, top, axis=1)


def _platt_design(shares: Array, typicality: Array) -> Array:
    odds = (shares[:, 0] + SHARE_FLOOR) / (1 - shares[:, 0] + SHARE_FLOOR)
    return np.column_stack([np.ones(len(shares)), np.log(odds), np.minimum(typicality, 0)])


def _minimise(
    loss: Callable[[Array], tuple[float, Array]], start: Array, lowest: list[float | None]
) -> Array:
    def penalised(point: Array) -> tuple[float, Array]:
        value, gradient = loss(point)
        return value + PENALTY * point @ point, gradient + 2 * PENALTY * point

    bounds = [(low, None) for low in lowest]
    return minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
