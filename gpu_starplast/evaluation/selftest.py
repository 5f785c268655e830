"""The self-test: are a layer's hidden edges found better than rewirings of themselves?"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.heldout import draw_held_out
from gpu_starplast.evaluation.metrics import measure
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranks import beaten

Score = Callable[[Pairs], Array]

COLUMNS = (
    *("layer", "hidden_edges", "observed", "null_mean", "null_sd", "null_95", "p_value", "verdict"),
    *("auroc_random", "fame_gap", "precision_at_k", "brier", "reliability_gap", "note"),
)
# With thousands of edges the null is so narrow that a useless gain would clear it.
MARGIN = 0.05
# Fewer cannot place a 95th percentile.
MIN_REWIRINGS = 20
# Pairs rewired at a time. Fixed, since the draws depend on it.
REWIRED_PAIRS = 2**19


def run_self_test(fold: Fold, fit: Callable[[Fold], Score], rewirings: int) -> dict[str, Any]:
    """One row of `COLUMNS`."""
    row = {"layer": fold.layer, "hidden_edges": len(fold.test.edges), "note": ""}
    if fold.shortfall:
        return row | {"verdict": "INCONCLUSIVE", "note": fold.shortfall}
    score, held_out, backend = fit(fold), draw_held_out(fold), fold.evidence.backend
    logits = score(held_out.pairs)
    figures = measure(held_out, backend.to_host(logits), fold.evidence.genes)
    matched = figures["degree_matched"]
    null = _rewired_aurocs(fold, score, logits[held_out.parts["degree_matched"]], rewirings)
    if len(null) < MIN_REWIRINGS:
        note = f"{fold.layer} leaves too few non-pairs to rewire into"
        return row | {"verdict": "INCONCLUSIVE", "note": note}
    observed, bar = matched.auroc.value, float(np.quantile(null, 0.95))
    return row | {
        "observed": observed,
        "null_mean": null.mean(),
        "null_sd": null.std(ddof=1),
        "null_95": bar,
        "p_value": (1 + (null >= observed - 1e-12).sum()) / (1 + len(null)),
        "verdict": "PASS" if observed > bar + MARGIN + 1e-12 else "FAIL",
        "auroc_random": figures["random"].auroc.value,
        "fame_gap": figures["random"].auroc.value - observed,
        "precision_at_k": matched.precision_at_k,
        "brier": matched.brier,
        "reliability_gap": matched.reliability_gap,
        "note": "predicted from its own other edges: the weaker test" if fold.is_lone else "",
        "null": null,
    }


def _rewired_aurocs(fold: Fold, score: Score, negatives: Array, rewirings: int) -> np.ndarray:
    """A rewiring keeps the hidden edges' ends, so their degree-matched negatives are its own."""
    backend, xp, edges = fold.evidence.backend, fold.evidence.backend.xp, fold.test.edges
    ascending, aurocs = xp.sort(negatives), []
    for batch in spans(rewirings, REWIRED_PAIRS // len(edges)):
        count, stream = batch.stop - batch.start, fold.stream.named("rewirings", batch.start)
        pairs, copies = fold.test.nulls.rewirings(edges, count, stream)
        copies, wins = backend.to_host(copies), backend.to_host(beaten(xp, score(pairs), ascending))
        compared = np.bincount(copies, minlength=count) * len(ascending)
        aurocs.append(np.bincount(copies, wins, count)[compared > 0] / compared[compared > 0])
    return np.concatenate(aurocs)
