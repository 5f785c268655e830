"""What the two ways of building a space have in common: from folds to calibrated models."""

from dataclasses import dataclass, field
from typing import Any

from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.model.crossvalidation import FoldResult
from gpu_starplast.model.model import Scorer

# The name, in reports, of the model that ranks by default.
INTEGRATED = "integrated"


@dataclass(frozen=True, eq=False)
class Integration:
    folds: list[Fold]
    results: dict[str, FoldResult]  # by the fold's name; they include `INTEGRATED`
    pooled: list[str]  # the folds behind the verdict
    scorers: dict[str, Scorer]  # calibrated; by layer and by standard, and `ALL_LAYERS`
    tested: dict[str, Scorer]  # by layer: its scorer as it would be without the test edges
    bar: float  # the AUROC that their interval must clear
    facts: dict[str, Any]  # for the summary
    notes: list[str]
    # By the fold's name: the default ranking on that fold's evidence, where it can be had.
    without: dict[str, Scorer] = field(default_factory=dict)
    grades: list[dict[str, Any]] = field(default_factory=list)  # against the standards
    # By layer: its own model's calibrated logits of its fold's test pairs.
    calibrated: dict[str, Vector] = field(default_factory=dict)
