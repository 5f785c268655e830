"""Who votes on a gene's class, what each vote weighs, and how sure the outcome is."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.queries.annotate.metric import Bloc, Clues
from gpu_starplast.queries.annotate.nearest import nearest_voters

# Voters for each gene. More change no call, as the further ones weigh next to nothing.
VOTERS = 60
# What nearness and a recorded edge are worth in choosing voters, before weights are fitted.
NEARNESS, EDGE = 2.0, 8.0
# The chance left to a class with no voter, so that one such gene cannot sway the fit.
UNFORESEEN = 0.003
# Ties a fit down where there is little to go on, and is lost among a few dozen genes.
PENALTY = 0.05


@dataclass(frozen=True, eq=False)
class Ballots:
    """A row for each gene to be called, and a column for each of its voters."""

    genes: Array
    voters: Array
    classes: Array
    ties: Array  # a last axis: minus the distance, then the edge in each layer

    def __getitem__(self, rows: Array) -> "Ballots":
        return Ballots(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(parts: "list[Ballots]") -> "Ballots":
        return Ballots(
            *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Ballots))
        )

    def weights(self, worth: Array) -> Array:
        """Each voter's part of the vote, given what each kind of tie is worth."""
        scores = self.ties @ worth
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Electorate:
    """Collects ballots. It reads the classes of the voters it is given, and of no other gene."""

    clues: Clues
    ties: list[csr_array]  # by layer; an edge between hubs counts for less
    pulls: csr_array  # how much nearer all its ties bring a voter
    size: int

    @staticmethod
    def of(clues: Clues, fewest_voters: int) -> "Electorate":
        ties, genes = clues.backend.map(_ties, clues.layers), len(clues.profiles)
        pulls = sum(ties, csr_array((genes, genes)))
        pulls.data *= EDGE / NEARNESS
        return Electorate(clues, ties, pulls, min(VOTERS, fewest_voters))

    def poll(self, genes: Array, blocs: list[Bloc]) -> Ballots:
        positions = self.clues.positions(blocs)
        voters = np.concatenate([bloc.genes for bloc in blocs])
        classes = np.concatenate([bloc.classes for bloc in blocs])
        chosen, remoteness = nearest_voters(
            positions[genes], positions[voters], self.pulls[genes][:, voters], self.size
        )
        ties = np.empty((*chosen.shape, 1 + len(self.ties)))
        cells = np.arange(len(genes)).repeat(self.size), voters[chosen].ravel()
        for place, layer in enumerate(self.ties if len(genes) else (), 1):
            ties[:, :, place] = layer[genes][cells].reshape(chosen.shape)
        ties[:, :, 0] = -remoteness - EDGE / NEARNESS * np.einsum("ijk->ij", ties[:, :, 1:])
        return Ballots(genes, voters[chosen], classes[chosen], ties)


@dataclass(frozen=True, eq=False)
class Outcome:
    """For each gene: the two leading classes, their shares of the vote, and who gave them."""

    genes: Array
    leaders: Array
    shares: Array
    confidence: Array  # that the first leader is right
    voters: Array
    weights: Array

    @staticmethod
    def join(parts: "list[Outcome]") -> "Outcome":
        """In the order of the genes."""
        order = np.argsort(np.concatenate([part.genes for part in parts]))
        columns = ([getattr(part, field.name) for part in parts] for field in fields(Outcome))
        return Outcome(*(np.concatenate(column)[order] for column in columns))


@dataclass(frozen=True, eq=False)
class Rules:
    """How ballots are counted."""

    worth: Array  # of nearness and of an edge in each layer; never negative
    platt: Array  # from the winner's share and the gene's typicality to the chance of being right
    typicality: Array  # of every gene

    @staticmethod
    def fit(ballots: Ballots, truth: Array, typicality: Array) -> "Rules":
        """From genes of known class that the ballots' metric never saw."""
        agrees = ballots.classes == truth[:, None]

        def vote_loss(worth: Array) -> tuple[float, Array]:
            weights = ballots.weights(worth)
            share = (weights * agrees).sum(axis=1, keepdims=True)
            pulls = weights * (agrees - share) / (share + UNFORESEEN)
            return -np.log(share + UNFORESEEN).sum(), -np.tensordot(pulls, ballots.ties, 2)

        start = np.r_[NEARNESS, np.zeros(ballots.ties.shape[2] - 1)]
        worth = _minimum(vote_loss, start, [0.0] * len(start))
        leaders, shares = _count(ballots.classes, ballots.weights(worth))
        design, right = _design(shares, typicality[ballots.genes]), leaders[:, 0] == truth
        # Platt's targets: a run of right calls, however long, does not make the next one certain.
        targets = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))

        def platt_loss(platt: Array) -> tuple[float, Array]:
            logits = design @ platt
            loss = (np.logaddexp(0, logits) - targets * logits).sum()
            return loss, (sigmoid(np, logits) - targets) @ design

        platt = _minimum(platt_loss, np.array([0.0, 1.0, 0.0]), [None, 0.0, 0.0])
        return Rules(worth, platt, typicality)

    def count(self, ballots: Ballots) -> Outcome:
        weights = ballots.weights(self.worth)
        leaders, shares = _count(ballots.classes, weights)
        confidence = sigmoid(np, _design(shares, self.typicality[ballots.genes]) @ self.platt)
        return Outcome(ballots.genes, leaders, shares, confidence, ballots.voters, weights)


def _ties(layer: csr_array) -> csr_array:
    scales = (layer.sum(axis=1) + 1) ** -0.5
    scaled = layer.data * scales.repeat(np.diff(layer.indptr)) * scales[layer.indices]
    return csr_array((np.sqrt(scaled), layer.indices, layer.indptr), layer.shape)


def _count(classes: Array, weights: Array) -> tuple[Array, Array]:
    width = classes.max(initial=1) + 1
    cells = np.arange(len(classes))[:, None] * width + classes
    shares = np.bincount(cells.ravel(), weights.ravel(), len(classes) * width).reshape(-1, width)
    leaders = np.argsort(-shares.round(10), axis=1, kind="stable")[:, :2]
    return leaders, np.take_along_axis(shares, leaders, axis=1)


def _design(shares: Array, typicality: Array) -> Array:
    odds = (shares[:, 0] + UNFORESEEN) / (1 - shares[:, 0] + UNFORESEEN)
    return np.column_stack([np.ones(len(shares)), np.log(odds), np.minimum(typicality, 0)])


def _minimum(
    loss: Callable[[Array], tuple[float, Array]], start: Array, lowest: list[float | None]
) -> Array:
    def penalised(point: Array) -> tuple[float, Array]:
        value, gradient = loss(point)
        return value + PENALTY * point @ point, gradient + 2 * PENALTY * point

    bounds = [(low, None) for low in lowest]
    return minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
