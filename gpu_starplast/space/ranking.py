"""Choosing and scoring the pairs that a space stores."""

from gpu_starplast.backend.protocol import Workers
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evidence.candidates import nearest_keys, strongest_keys
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.model.crossvalidation import Outcome
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.space.contents import ALL_LAYERS, Ranking
from gpu_starplast.space.settings import Settings


def rank_pairs(
    evidence: Evidence, folds: list[Fold], outcome: Outcome, settings: Settings, workers: Workers
) -> dict[str, Ranking]:
    backend = evidence.backend
    keys = [
        strongest_keys(evidence, settings.per_layer),
        nearest_keys(evidence, settings.knn, workers),
    ]
    pairs = Pairs.from_keys(backend.distinct(backend.xp.concatenate(keys)))
    logits = Scorer(outcome.integrated, evidence).logits(pairs)
    rankings = {ALL_LAYERS: Ranking(outcome.integrated, (), pairs, logits)}
    for fold in folds:
        model = outcome.by_layer[fold.layer]
        rankings[fold.layer] = Ranking(model, fold.evidence.removed, pairs[:0], logits[:0])
    return rankings
