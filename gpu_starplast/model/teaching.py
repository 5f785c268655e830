"""A model taught on a standard: the default ranking, moved as far as held-out sets bear out."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.evaluation.memberships import Memberships
from gpu_starplast.evaluation.set_folds import FOLDS, SetFolds
from gpu_starplast.evidence.terms.base import Fitted, Vector
from gpu_starplast.evidence.terms.links import Links
from gpu_starplast.evidence.terms.profile_similarity import ProfileSimilarity, project
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.model.calibration import platt
from gpu_starplast.model.chance import Chance
from gpu_starplast.model.default_weights import default_model
from gpu_starplast.model.grades import Grader
from gpu_starplast.model.model import Model, Scorer
from gpu_starplast.numerics.canonical import EdgeMoments
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# The similarity is learned from the sets' pairs and the layers' edges together. The sets count
# for half when they have this many genes.
HALF_SHARE_GENES = 600
# The default's logit is fitted almost freely; departures from its weights are penalised by how
# few genes the standard has, and only this share of each is kept.
FREE_SCALE, KEPT_DEPARTURE = 10.0, 0.4
# A layer's weight changes by at most the exponential of this.
LARGEST_LAYER_CHANGE = 1.5


@dataclass(frozen=True, eq=False)
class Lesson:
    scorer: Scorer | None  # calibrated; None where the standard is too small
    grades: list[dict[str, Any]]
    notes: list[str]


def teach(training: Training, sets: GeneSets) -> Lesson:
    """`training` has all the evidence. The draws do not depend on the seed."""
    evidence, backend = training.evidence, training.evidence.backend
    split = SetFolds.of(Memberships(sets, evidence.genes), Stream.fixed(np, "standard"))
    pairs, is_sharing = split.sample()
    if shortfall := split.shortfall(pairs, is_sharing):
        return Lesson(None, [], [f"{sets.name} is too small to teach a model: {shortfall}."])
    default, fold_of = default_model(training), split.fold_of(pairs)
    *by_fold, whole = (_with_projection(default, each) for each in _projections(training, split))

    def scorer(model: Model) -> Scorer:
        return Scorer(model, evidence).with_model(model, *training.learned)

    parts = [
        _design(scorer(model), _on_device(training, pairs[fold_of == k]))
        for k, model in enumerate(by_fold)
    ]
    design = np.empty((len(parts[0]), len(pairs)))
    for fold, part in enumerate(parts):
        design[:, fold_of == fold] = part

    def fitted(model: Model, rows: Array) -> Scorer:
        return scorer(
            _reweighted(scorer(model), design[:, rows], is_sharing[rows], len(split.genes))
        )

    held_out = [fitted(model, fold_of != fold) for fold, model in enumerate(by_fold)]
    logits, sides = np.empty(len(pairs)), []
    for fold, each in enumerate(held_out):
        logits[fold_of == fold] = backend.to_host(
            each.logits(_on_device(training, pairs[fold_of == fold]))
        )
        sides.append(_every_pair(each, split, fold))
    intercept, slope = platt(backend, logits[is_sharing], logits[~is_sharing])
    grader = Grader(training, split, pairs, is_sharing)
    grades = grader.grade(scorer(default), logits)
    notes, chance = [], Chance(np.zeros(1), np.array([grader.base_rate]))
    if grader.has_skill(logits):
        sharing, apart = (
            intercept + slope * np.concatenate(side) for side in zip(*sides, strict=True)
        )
        chance = Chance.of(sharing, apart, grader.base_rate)
    else:
        notes.append(
            f"The evidence does not predict {sets.name}, so every pair's chance is the base rate."
        )
    taught = fitted(whole, fold_of >= 0)
    model = replace(taught.model.rescaled(intercept, slope), chance=chance)
    return Lesson(Scorer(model, evidence, sets).with_model(model, *training.learned), grades, notes)


def _on_device(training: Training, pairs: Pairs) -> Pairs:
    return Pairs(*map(training.evidence.backend.to_device, (pairs.a, pairs.b)))


def _projections(training: Training, split: SetFolds) -> list[Any]:
    """For each fold, the similarity learned without its genes' sets; and then that from all."""
    evidence, default = training.evidence, training.term(ProfileSimilarity).state
    if default is None:
        return [None] * (FOLDS + 1)

    def moments(chosen: Array) -> EdgeMoments:
        weights = evidence.backend.to_device(np.sqrt(split.counts[chosen]))
        return evidence.coordinates.moments(_on_device(training, split.pairs[chosen]), weights)

    fold_of = split.fold_of(split.pairs)
    parts = [moments(fold_of == fold) for fold in range(FOLDS)]
    lessons = [reduce(add, parts[:k] + parts[k + 1 :]) for k in range(FOLDS)]

    def mixed(of_sets: EdgeMoments) -> EdgeMoments:
        if (of_layers := training.layer_moments) is None:
            return of_sets
        share = of_sets.effective_genes / (of_sets.effective_genes + HALF_SHARE_GENES)
        return of_sets.times(share / of_sets.total) + of_layers.times((1 - share) / of_layers.total)

    genes = [
        evidence.backend.to_device(np.flatnonzero(split.folds == fold)) for fold in range(FOLDS)
    ]
    by_fold = [
        project(evidence, mixed(each), own) for each, own in zip(lessons, genes, strict=True)
    ]
    return [*by_fold, project(evidence, mixed(moments(fold_of >= -1)))]


def _with_projection(model: Model, projection: Any) -> Model:
    similarity = Fitted(model.coefficients(ProfileSimilarity), projection)
    return Model(model.intercept, model.terms | {ProfileSimilarity.name: similarity})


def _design(scorer: Scorer, pairs: Pairs) -> Vector:
    """The model's logit, its features, and the slopes by each layer's log weight."""
    backend, xp = scorer.evidence.backend, scorer.evidence.backend.xp
    features = xp.concatenate([term.features(pairs) for term, _ in scorer.terms])
    weights = backend.to_device(np.concatenate([each for _, each in scorer.terms]))
    slopes = Links(scorer.evidence, scorer.model.terms[Links.name].state).layer_slopes(pairs)
    return backend.to_host(xp.concatenate([(weights @ features)[None], features, slopes]))


def _reweighted(scorer: Scorer, design: Vector, is_sharing: Array, genes: int) -> Model:
    backend, model = scorer.evidence.backend, scorer.model
    scales = np.full(len(design), np.sqrt(genes / is_sharing.sum()))
    scales[0] = FREE_SCALE
    features, labels = backend.to_device(design * scales[:, None]), backend.to_device(is_sharing)
    point = fit_logistic(backend, features, labels, balanced=False)[1:] * scales
    # Relative to the default's own weights, so that the logits of all folds share one scale.
    departures = iter(KEPT_DEPARTURE * point[1:] / max(point[0], 0.2))
    for term, weights in scorer.terms:
        coefficients = np.zeros(len(term.usable))
        coefficients[term.usable] = np.maximum(
            weights + [next(departures) for _ in weights], 0.1 * weights
        )
        model = model.with_coefficients(TERMS[term.name], coefficients)
    links = model.terms[Links.name]
    changes = np.clip(
        np.array([*departures]) / links.coefficients[0], -LARGEST_LAYER_CHANGE, LARGEST_LAYER_CHANGE
    )
    return Model(
        0.0,
        model.terms
        | {
            Links.name: Fitted(
                links.coefficients, Links(scorer.evidence, links.state).reweighted(np.exp(changes))
            )
        },
    )


def _every_pair(scorer: Scorer, split: SetFolds, fold: int) -> tuple[Vector, Vector]:
    """The logits of the fold's pairs that share a set, and of those that share none."""
    backend, genes = scorer.evidence.backend, split.scored_genes(fold)
    tiles = scorer.tiles(backend.to_device(genes))
    logits = backend.to_host(tiles.exact_rows(backend.xp.arange(len(genes))))
    sharing, apart = (logits[np.triu(marks, 1)] for marks in split.memberships.judge_all(genes))
    return sharing, apart
