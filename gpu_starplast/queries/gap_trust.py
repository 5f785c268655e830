"""How far a gap list can be trusted, from the space's own evaluation."""

import math

import pandas as pd

from gpu_starplast.evaluation.metrics import NORMAL_95
from gpu_starplast.model.integration import INTEGRATED
from gpu_starplast.storage.contents import Contents
from gpu_starplast.storage.report import Report

# Standard errors by which a model must beat chance: in the mean of its main tests, where a small
# dataset has little power, or else in any one of many tests.
LIKELY, CLEAR = 1.645, 3.0
# Hits that chance alone gives less often than this show skill too.
UNLIKELY = 1e-3
# Calibration shrinks the weights of a model without skill to well under this many logits.
TELLING_WEIGHT = 0.5
# A smaller weight than this is round-off.
NO_WEIGHT = 1e-12
# Layers whose hits are listed; more are given as a range.
LISTED_LAYERS = 6


def has_skill(contents: Contents, report: Report, layer: str) -> bool:
    """Whether any test found the model better than chance. That asks less than a good verdict."""
    if is_flat(report, layer):
        return False
    if layer in contents.standards:
        chance = contents.rankings[layer].model.chance
        return chance is not None and len(chance.chances) > 1
    # The other tests leave out the paths in the layer itself, which may be all that predicts it.
    rates = [row for row in report.hit_rates().itertuples() if row.layer == layer and row.top > 0]
    if rates and _poisson_tail(rates[0].hits, rates[0].top * rates[0].base_rate) < UNLIKELY:
        return True
    model, grades = report.facts["ranked_by"] if layer else INTEGRATED, report.standards()
    pooled, folds = (
        each[(each["model"] == model) & (each["null"] != "random")]
        for each in (report.frame(), report.per_layer())
    )
    if not layer:
        return _beats_chance(pooled, folds, grades[grades["source"] == "default"])
    second = folds[folds["layer"] == f"{layer} (from its own edges)"]
    if _beats_chance(folds[folds["layer"] == layer], second):
        return True
    return not rates and bool(report.weights(layer)["weight"].abs().max() > TELLING_WEIGHT)


def is_flat(report: Report, layer: str) -> bool:
    """Whether no source counts, so that all pairs tie. A fold's own model may still score well."""
    return not (report.weights(layer)["weight"].abs() > NO_WEIGHT).any()


def cautions(contents: Contents, report: Report, layer: str) -> list[str]:
    """What a reader must know before trusting any answer of this model."""
    found = [] if report.facts["sound"] else [report.facts["verdict"]]
    # A sound default model has skill, so its tables need not be read.
    if (layer or found) and is_flat(report, layer):
        found.append(f"No source counts in the {_model(layer)}, so genes stand in order of id.")
    elif layer and not has_skill(contents, report, layer):
        found.append(f"On held-out genes the {_model(layer)} did no better than chance.")
    return found


def describe_trust(contents: Contents, report: Report, layer: str) -> str:
    """A sentence or two on how many of a model's first gaps can be expected to be real."""
    if is_flat(report, layer):
        return (
            f"No gaps are listed: no source counts in the {_model(layer)}, so it is no better "
            "than chance."
        )
    if not has_skill(contents, report, layer):
        return (
            f"No gaps are listed: on held-out genes the {_model(layer)} did no better than chance."
        )
    if layer in contents.standards:
        return (
            f"`chance` is the hit rate: how often held-out pairs of genes in {layer} that scored "
            "like this shared a set. It may be lower for other genes."
        )
    rates = report.hit_rates()
    if rates.empty:
        return "No hit rate was measured. A build with --search all and a --knn above 0 does that."
    if not layer:
        return _default_hits(rates)
    for row in rates[(rates["layer"] == layer) & (rates["top"] > 0)].itertuples():
        return (
            f"Hit rate: among held-out genes, {row.hits} of the first {row.top} gaps were "
            f"hidden {layer} edges, against {row.base_rate:.2%} of all pairs."
        )
    return f"No hit rate could be measured for {layer}."


def _model(layer: str) -> str:
    return f"model of {layer}" if layer else "default model"


def _default_hits(rates: pd.DataFrame) -> str:
    if "default_top" not in rates:
        return "This space holds hit rates only for --layer. A new default build has this list's."
    if (rates := rates[rates["default_top"] > 0]).empty:
        return "No hit rate could be measured for this list."
    rates = rates.sort_values("default_hit_rate", ascending=False, kind="stable")
    found = [f"{row.default_hit_rate:.0%} for {row.layer}" for row in rates.itertuples()]
    shares = ", ".join(found) if len(found) <= LISTED_LAYERS else f"{found[0]} to {found[-1]}"
    return (
        f"Hit rate: a layer's hidden edges made up this much of the first "
        f"{rates['default_top'].max():.0f} gaps among held-out genes: {shares} (by chance, up to "
        f"{rates['base_rate'].max():.1%}). A true link that the layer missed counts as a miss."
    )


def _beats_chance(main: pd.DataFrame, *others: pd.DataFrame) -> bool:
    scores = [
        NORMAL_95 * (rows["auroc"] - 0.5) / (rows["auroc"] - rows["auroc_low"] + 1e-6)
        for rows in (main, *others)
    ]
    return bool(scores[0].mean() > LIKELY) or any((each > CLEAR).any() for each in scores)


def _poisson_tail(count: int, mean: float) -> float:
    return 1 - sum(math.exp(-mean) * mean**k / math.factorial(k) for k in range(count))
