"""Gathering a build's results into its report."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.metrics import Figures, reliability
from gpu_starplast.evaluation.nulls import NULLS
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.guard import Removal
from gpu_starplast.evidence.leak_detection import FOUND
from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.model.crossvalidation import MATCHED, FoldResult
from gpu_starplast.model.grades import COLUMNS as GRADE_COLUMNS
from gpu_starplast.model.integration import INTEGRATED, Integration
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.storage.contents import ALL_LAYERS, Ranking, describe_sources, title_of
from gpu_starplast.storage.report import Report

# Of the reference sample: enough to give a weight to two figures.
WEIGHED_PAIRS = 1000
# Columns named in a note; the table `removed` has them all.
NAMED = 3


def summarise(
    data: Dataset,
    banned: list[Removal],
    shortfalls: list[str],
    integration: Integration,
    ranking: Ranking,
    sample: Pairs,
    hit_rates: pd.DataFrame,
) -> Report:
    folds, results = integration.folds, [integration.results[name] for name in integration.pooled]
    pooled = {
        (model, null): Figures.pool([result.figures[model][null] for result in results]).row()
        for model in results[0].figures
        for null in NULLS
    }
    per_layer = [
        {"layer": fold.name, "train_edges": len(fold.training.edges), "model": model, "null": null}
        | integration.results[fold.name].figures[model][null].row()
        for fold in folds
        for model, null in pooled
    ]
    removed = [("", r.what, r.name, r.reason) for r in banned]
    removed += [(f.name, r.what, r.name, r.reason) for f in folds for r in f.evidence.removed]
    tables = {
        "nulls": pd.DataFrame([{"model": m, "null": n} | row for (m, n), row in pooled.items()]),
        "layers": pd.DataFrame(per_layer),
        **_weights(data, integration.scorers, sample),
        "reliability": _reliability(results),
        "layer_reliability": _layer_reliability(integration),
        "hit_rates": hit_rates,
        "standards": _grades(data, integration),
        "removed": pd.DataFrame(removed, columns=["fold", "what", "name", "reason"]),
    }
    facts = _sizes(data, integration.scorers[ALL_LAYERS].evidence, ranking) | _headlines(
        pooled, integration
    )
    return Report(facts, [*data.notes, *_notes(folds, shortfalls, integration)], tables)


def _weights(data: Dataset, scorers: dict[str, Scorer], sample: Pairs) -> dict[str, pd.DataFrame]:
    sample, sources = sample[:: max(len(sample) // WEIGHED_PAIRS, 1)], describe_sources(data)
    found = scorers[ALL_LAYERS].evidence.backend.map(lambda s: s.weights(sample), scorers.values())
    by_layer = dict(zip(scorers, found, strict=True))
    integrated = by_layer.pop(ALL_LAYERS)
    readers = Counter(
        source
        for layer, weights in by_layer.items()
        for source in weights
        if source != layer and layer in data.layers
    )
    rows = [(s, weight, readers[s], title_of(sources, s)) for s, weight in integrated.items()]
    layer_rows = [(layer, *row) for layer, weights in by_layer.items() for row in weights.items()]
    return {
        "weights": pd.DataFrame(rows, columns=["source", "weight", "folds_used", "title"]),
        "layer_weights": pd.DataFrame(layer_rows, columns=["layer", "source", "weight"]),
    }


def _grades(data: Dataset, integration: Integration) -> pd.DataFrame:
    sources = describe_sources(data)
    rows = [row | {"title": title_of(sources, row["source"])} for row in integration.grades]
    return pd.DataFrame(rows, columns=list(GRADE_COLUMNS))


def _sizes(data: Dataset, evidence: Evidence, ranking: Ranking) -> dict[str, Any]:
    measured = int(ranking.measured.sum())
    return {
        "dataset": data.name,
        "genes": evidence.genes,
        "layers": len(evidence.layers),
        "columns": len(evidence.table.columns),
        "candidate_pairs": len(ranking.pairs),
        "candidates_measured": measured,
        "candidates_inferred": len(ranking.pairs) - measured,
    }


def _headlines(
    pooled: dict[tuple[str, str], dict[str, float]], integration: Integration
) -> dict[str, Any]:
    aurocs = {null: float(pooled[INTEGRATED, null]["auroc"]) for null in NULLS}
    hardest = pooled[INTEGRATED, "configuration"]
    is_sound = bool(hardest["auroc_low"] > integration.bar)
    found = "finds" if is_sound else "does NOT clearly find"
    verdict = (
        f"The space {found} held-out edges beyond what degree explains: AUROC "
        f"{hardest['auroc']:.3f} (95%: {hardest['auroc_low']:.3f} to {hardest['auroc_high']:.3f}) "
        f"on {hardest['held_out_edges']:,} edges against rewirings of themselves."
    )
    if not _is_vouched_for(integration):
        is_sound = False
        verdict = (
            "The space is NOT tested: the layers that it predicts look computed from the table, so "
            "predicting them shows nothing. Add a network from another experiment."
        )
    return {
        "verdict": verdict,
        "sound": is_sound,
        "ranked_by": integration.facts["ranked_by"],
        "folds": len(integration.results),
        **{f"auroc_{null}": value for null, value in aurocs.items()},
        "fame_gap": aurocs["random"] - aurocs[MATCHED],
        **integration.facts,
    }


def _is_vouched_for(integration: Integration) -> bool:
    """False where only folds that cannot vouch for the space found anything."""
    found = [
        fold
        for fold in integration.folds
        if fold.name in integration.pooled
        and integration.results[fold.name].is_predictable(INTEGRATED)
    ]
    return not found or any(fold.vouches for fold in found)


def _notes(folds: list[Fold], shortfalls: list[str], integration: Integration) -> list[str]:
    notes = [*(f"No fold: {shortfall}." for shortfall in shortfalls), *integration.notes]
    for fold in folds:
        found = [each.name for each in fold.evidence.removed if each.reason.startswith(FOUND)]
        if found and fold.name == fold.layer:
            more = f" and {len(found) - NAMED} more" if len(found) > NAMED else ""
            notes.append(
                f"Left out of the fold of {fold.layer}, which they were found to restate: "
                f"{', '.join(found[:NAMED])}{more}."
            )
    notes += [
        f"{fold.layer} looks computed from the table, so its fold does not vouch for the space."
        + " If it was, name its sources in built_from." * fold.still_leaks
        for fold in {fold.layer: fold for fold in folds}.values()
        if not fold.vouches
    ]
    return notes + [
        f"For want of other networks, {fold.layer} is predicted from its own other edges. That is "
        "the weaker test: it shows that the network is consistent, not that it is right."
        for fold in folds
        if fold.is_lone
    ]


def _reliability(results: list[FoldResult]) -> pd.DataFrame:
    models = results[0].logits
    return _bins("model", {m: [each.matched(each.logits[m]) for each in results] for m in models})


def _layer_reliability(integration: Integration) -> pd.DataFrame:
    found = integration.calibrated.items()
    return _bins("layer", {k: [integration.results[k].matched(logits)] for k, logits in found})


def _bins(key: str, sides: dict[str, list[tuple[Vector, Vector]]]) -> pd.DataFrame:
    """`sides` has, under each name, the logits of some folds' edges and non-pairs."""
    rows = []
    for name, folds in sides.items():
        bins = reliability(*(np.sort(np.concatenate(side)) for side in zip(*folds, strict=True)))
        rows += [(name, k, int(n), p, o) for k, (n, p, o) in enumerate(zip(*bins, strict=True), 1)]
    return pd.DataFrame(rows, columns=[key, "bin", "pairs", "probability", "observed"])
