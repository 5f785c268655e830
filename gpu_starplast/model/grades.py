"""How well the two models, and each source alone, tell a standard's pairs from its other pairs."""

from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.metrics import Auroc, Scored
from gpu_starplast.evaluation.set_folds import SetFolds
from gpu_starplast.evidence.reliability import shared_partners
from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.model.crossvalidation import PREDICTABLE
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.column_sums import ColumnSums
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranks import TIE

COLUMNS = (
    "standard",
    "source",
    "type",
    "auroc",
    "auroc_low",
    "auroc_high",
    "average_precision",
    "base_rate",
    "sets",
    "genes",
    "title",
)
# A recorded edge comes before any number of shared partners.
RECORDED = 1000.0


class Grader:
    """Everything is graded on one sample of pairs, each within a held-out fold."""

    def __init__(
        self, training: Training, split: SetFolds, pairs: Pairs, is_sharing: Array
    ) -> None:
        self.evidence, self.backend = training.evidence, training.evidence.backend
        self.split, self.is_sharing, self.base_rate = split, is_sharing, split.base_rate()
        self.pairs = Pairs(self.backend.to_device(pairs.a), self.backend.to_device(pairs.b))
        # The pairs of one set stand or fall together, so errors are summed by set and not by gene.
        self._groups = Pairs(split.groups[pairs.a], split.groups[pairs.b])

    def grade(self, default: Scorer, taught: Vector) -> list[dict[str, Any]]:
        """Rows without a title: the two models, and then the sources from best to worst."""
        models = {"taught": taught, "default": self.backend.to_host(default.logits(self.pairs))}
        sources = [
            self._row(layer, "layer", self._layer_alone(layer)) for layer in self.evidence.layers
        ]
        sources += [
            self._row(name, "experiment", each) for name, each in self._experiments_alone().items()
        ]
        sources.sort(key=lambda row: -round(row["average_precision"], 9))
        return [*(self._row(name, "model", scores) for name, scores in models.items()), *sources]

    def has_skill(self, scores: Vector) -> bool:
        auroc = self._auroc(*self._sides(scores))
        return auroc.value > 0.5 + PREDICTABLE * auroc.standard_error

    def _row(self, source: str, kind: str, scores: Vector) -> dict[str, Any]:
        sharing, apart = self._sides(scores)
        auroc, sets = self._auroc(sharing, apart), self.split.memberships.sets
        precision = average_precision(sharing.logits, apart.logits, self.base_rate)
        figures = auroc.value, *auroc.interval(), precision, self.base_rate
        return dict(
            zip(
                COLUMNS[:-1],
                (sets.name, source, kind, *figures, len(sets), len(self.split.genes)),
                strict=True,
            )
        )

    def _sides(self, scores: Vector) -> tuple[Scored, Scored]:
        count = int(self.is_sharing.sum())
        return Scored.sort(self._groups[:count], scores[:count]), Scored.sort(
            self._groups[count:], scores[count:]
        )

    def _auroc(self, sharing: Scored, apart: Scored) -> Auroc:
        return Auroc.of(sharing, apart, int(self.split.groups.max()) + 1)

    def _layer_alone(self, layer: str) -> Vector:
        """A pair's edge, or failing that its shared partners."""
        network, row = self.evidence.network, self.evidence.network.layers.index(layer)
        strengths = network.strengths[row][network.graph.edge_numbers(self.pairs)].astype(
            np.float64
        )
        return self.backend.to_host(
            RECORDED * (strengths + (strengths > 0))
            + shared_partners(network.layer_graph(layer), self.pairs)
        )

    def _experiments_alone(self) -> dict[str, Vector]:
        """The agreement of two genes' ranks: 2xy / (x^2 + y^2), each summed over the columns."""
        table, backend, xp = self.evidence.table, self.backend, self.backend.xp
        names, owners = np.unique(table.experiments, return_inverse=True)
        if not len(names):
            return {}
        by_experiment, found = (
            ColumnSums.of(backend, owners),
            xp.empty((len(self.pairs), len(names))),
        )
        rows = table.ranks[backend.to_device(self.split.genes)].astype(np.float64)
        squares, genes = by_experiment(rows * rows), backend.to_device(self.split.genes)
        a, b = xp.searchsorted(genes, self.pairs.a), xp.searchsorted(genes, self.pairs.b)
        for part in spans(len(a), backend.batch // len(owners)):
            products = by_experiment(rows[a[part]] * rows[b[part]])
            found[part] = 2 * products / (squares[a[part]] + squares[b[part]] + 1e-3)
        return dict(
            zip(names.tolist(), np.ascontiguousarray(backend.to_host(found).T), strict=True)
        )


def average_precision(sharing: Vector, apart: Vector, base_rate: float) -> float:
    """Of ascending scores, reweighted to the base rate. Tied pairs are found together."""
    recall = 1 - np.searchsorted(sharing, sharing - TIE) / len(sharing)
    # Half a pair more, since a sample can miss every one of the few high-scoring non-pairs.
    false = (len(apart) - np.searchsorted(apart, sharing - TIE) + 0.5 * recall) / len(apart)
    return float(np.mean(base_rate * recall / (base_rate * recall + (1 - base_rate) * false)))
