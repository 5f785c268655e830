"""The report's tables, and what each layer's hit rate says of its gaps."""

import json
from typing import Any

import pandas as pd

from gpu_starplast.space import Space

TABLES = ("nulls", "layers", "reliability", "weights", "hit_rates", "standards")
# The least hit rate for each piece of advice. AUROC cannot give it, as links are rare.
ADVICE = (
    (0.5, "good", "Most of its first gaps should be real."),
    (0.2, "fair", "A useful shortlist, but expect more misses than hits."),
    (0.03, "weak", "Few of its first gaps will be real. Look for other support first."),
    (0.0, "poor", "Do not rely on its gaps: hardly any were real."),
)


def evaluation(space: Space) -> dict[str, Any]:
    report = space.report
    return {
        "summary": _records(report.summary()),
        "notes": report.notes,
        "methods": space.methods(),
        "tables": {name: _records(report.tables[name]) for name in TABLES},
        "advice": [[layer, *_advice(space, layer)] for layer in space.layers],
    }


def _advice(space: Space, layer: str) -> tuple[str, str]:
    """A grade, and a sentence."""
    if not space.has_skill(layer):
        return "poor", "Its model did no better than chance, so it lists no gaps."
    for row in space.report.hit_rates().itertuples():
        if row.layer == layer and row.top > 0:
            return next((grade, text) for least, grade, text in ADVICE if row.hit_rate >= least)
    return "unknown", "No hit rate was measured, so the worth of its gaps is not known."


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Through pandas' own JSON, which writes a missing figure as null."""
    return json.loads(frame.to_json(orient="records"))
