"""How well scores tell held-out edges from a null. Test sets are small, so this is host code."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.evaluation.heldout import EDGES, HeldOut
from gpu_starplast.evaluation.nulls import NULLS
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranks import TIE, tied_run

Vector = NDArray[np.float64]

# About as many pairs as a lab would follow up.
TOP = 100
RELIABILITY_BINS = 5
NORMAL_95 = 1.959964


@dataclass(frozen=True, eq=False)
class Scored:
    """Pairs in ascending order of their logits."""

    pairs: Pairs
    logits: Vector

    @staticmethod
    def sort(pairs: Pairs, logits: Vector) -> "Scored":
        order = np.argsort(logits)
        return Scored(pairs[order], logits[order])

    @lazy
    def probabilities(self) -> Vector:
        return sigmoid(np, self.logits)


@dataclass(frozen=True, eq=False)
class Auroc:
    """An AUROC with each gene's influence on it: pairs that share a gene are not independent."""

    edges: int
    value: float
    by_gene: Vector
    by_pair: float  # the variance if pairs were independent
    # How many of the edges each gene has, where a pooled figure should allow for their varying.
    degrees: Vector | None = None

    @staticmethod
    def of(positives: Scored, negatives: Scored, genes: int) -> "Auroc":
        edges, others = len(positives.logits), len(negatives.logits)
        if not edges or not others:
            return Auroc(0, np.nan, np.zeros(genes), 0.0)
        bounds = tied_run(np, positives.logits, negatives.logits)
        wins = (bounds[0] + bounds[1]) / (2 * others)
        # The negative at place j loses to every positive whose bounds lie beyond j.
        losses = 1 - np.bincount(np.concatenate(bounds), minlength=others + 1)[:-1].cumsum() / (
            2 * edges
        )
        value, by_gene, by_pair = float(wins.mean()), np.zeros(genes), 0.0
        for side, shares in ((positives, wins), (negatives, losses)):
            influence = (shares - value) / len(shares)
            by_gene += np.bincount(side.pairs.a, influence, genes)
            by_gene += np.bincount(side.pairs.b, influence, genes)
            by_pair += influence @ influence
        return Auroc(edges, value, by_gene, by_pair)

    @staticmethod
    def pool(parts: "list[Auroc]") -> "Auroc":
        """The mean, weighted by edges."""
        edges = sum(part.edges for part in parts)
        shares = [(part.edges / edges, part) for part in parts if part.edges]
        if not shares:
            return parts[0]
        value = sum(share * part.value for share, part in shares)
        by_gene = np.sum([share * part.by_gene for share, part in shares], axis=0)
        for _, part in shares:
            # Holding out a hub of an easy layer gives that layer more edges, and raises the mean.
            if part.degrees is not None:
                by_gene += (part.value - value) * part.degrees / edges
        return Auroc(edges, value, by_gene, sum(share**2 * part.by_pair for share, part in shares))

    @property
    def standard_error(self) -> float:
        """From DeLong's placements, summed by gene. Each pair stands in two genes' sums."""
        return max(float(self.by_gene @ self.by_gene) - self.by_pair, self.by_pair) ** 0.5

    def interval(self) -> tuple[float, float]:
        margin = NORMAL_95 * self.standard_error
        return max(self.value - margin, 0.0), min(self.value + margin, 1.0)


@dataclass(frozen=True, eq=False)
class Figures:
    """One model against one null."""

    auroc: Auroc
    gap_auroc: Auroc
    precision_at_k: float
    brier: float
    reliability_gap: float

    @staticmethod
    def pool(parts: "list[Figures]") -> "Figures":
        """The mean over folds, weighted by test edges."""
        scored = [part for part in parts if part.auroc.edges] or parts
        rows = [(part.precision_at_k, part.brier, part.reliability_gap) for part in scored]
        return Figures(
            Auroc.pool([part.auroc for part in parts]),
            Auroc.pool([part.gap_auroc for part in parts]),
            *np.average(rows, axis=0, weights=[max(part.auroc.edges, 1) for part in scored]),
        )

    def row(self) -> dict[str, float]:
        return {
            "auroc": self.auroc.value,
            "precision_at_k": self.precision_at_k,
            "brier": self.brier,
            "reliability_gap": self.reliability_gap,
            "held_out_edges": self.auroc.edges,
            **dict(zip(("auroc_low", "auroc_high"), self.auroc.interval(), strict=True)),
            "gap_edges": self.gap_auroc.edges,
            "gap_auroc": self.gap_auroc.value,
            **dict(
                zip(("gap_auroc_low", "gap_auroc_high"), self.gap_auroc.interval(), strict=True)
            ),
        }


def measure(
    held_out: HeldOut, logits: Vector, genes: int, groups: np.ndarray | None = None
) -> dict[str, Figures]:
    """The figures against each null, from the logits of all test pairs.

    Given each gene's group, intervals allow for all that differs between splits: that groups are
    held out whole, and how many test edges each layer has.
    """
    pairs = held_out.host_pairs
    pairs = pairs if groups is None else Pairs(groups[pairs.a], groups[pairs.b])

    def auroc(positives: Scored, negatives: Scored) -> Auroc:
        found = Auroc.of(positives, negatives, genes)
        return (
            found if groups is None else replace(found, degrees=positives.pairs.degrees(np, genes))
        )

    every, gaps = (
        {name: Scored.sort(pairs[part], logits[part]) for name, part in parts.items()}
        for parts in (held_out.parts, held_out.gap_parts)
    )
    edges, figures = every[EDGES], {}
    for null in NULLS:
        others = every[null]
        errors = np.r_[1 - edges.probabilities, others.probabilities]
        counts, stated, observed = reliability(edges.logits, others.logits)
        figures[null] = Figures(
            auroc(edges, others),
            auroc(gaps[EDGES], gaps[null]),
            precision_at_top(edges.logits, others.logits),
            errors @ errors / len(errors),
            np.abs(stated - observed) @ counts / counts.sum(),
        )
    return figures


def precision_at_top(positives: Vector, negatives: Vector) -> float:
    """The share of positives among the `TOP` best; ties at the cut count at their own share."""
    top = min(TOP, len(positives))
    cut = np.sort(np.r_[positives[-top:], negatives[-top:]])[-top]
    above, level = (
        np.array([len(side) - np.searchsorted(side, bound) for side in (positives, negatives)])
        for bound in (cut + TIE, cut - TIE)
    )
    tied = level - above
    return float(above[0] + (top - above.sum()) * tied[0] / tied.sum()) / top


def reliability(positives: Vector, negatives: Vector) -> tuple[Vector, Vector, Vector]:
    """Per quantile bin of ascending logits: pairs, mean probability and share of positives."""
    logits = np.sort(np.r_[positives, negatives])
    cuts = logits[np.arange(RELIABILITY_BINS) * len(logits) // RELIABILITY_BINS] - TIE
    starts, first = np.unique(np.searchsorted(logits, cuts), return_index=True)
    pairs = np.diff(starts, append=len(logits))
    hits = np.diff(np.searchsorted(positives, cuts[first]), append=len(positives))
    return pairs, np.add.reduceat(sigmoid(np, logits), starts) / pairs, hits / pairs
