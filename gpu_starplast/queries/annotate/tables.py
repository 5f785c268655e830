"""The calls for a label, who voted for them, and how often such calls were right."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.evaluation.metrics import NORMAL_95
from gpu_starplast.evidence.guard import Removal
from gpu_starplast.queries.annotate.knn import Predictions
from gpu_starplast.queries.graphs import short_names

# Voters named beside a call; `votes` lists them all.
NAMED = 3
# Bands of confidence wide enough to hold a few dozen genes each.
BANDS = np.array([0, 0.3, 0.5, 0.7, 0.9, 1])
# A gene is atypical when it looks less like a labelled gene than all but this share of them.
ATYPICAL = 0.01
# Chance alone makes far fewer of the unlabelled genes atypical than this.
ATYPICAL_WARNING = 0.1


@dataclass(frozen=True, eq=False)
class Annotation:
    """A labelled gene's call is the one that it got while its group was held out."""

    genes: Genes
    label: str
    names: Array  # of the classes
    truth: Array  # each gene's class, or -1
    predictions: Predictions
    typicality: Array
    removals: list[Removal]

    def calls(self, genes: str | Iterable[str] | None = None) -> pd.DataFrame:
        """Of the unlabelled genes, the surest first; or of `genes`, with any `known` class."""
        if genes is not None:
            return self._calls(self._rows(genes))
        return self._calls(self._surest_first(~self._is_tested)).drop(columns="known")

    def held_out(self) -> pd.DataFrame:
        """The calls of the labelled genes, on which the accuracy rests."""
        return self._calls(self._surest_first(self._is_tested))

    def votes(self, genes: str | Iterable[str] | None = None) -> pd.DataFrame:
        """Every voter of these genes, or of the unlabelled ones. A gene's weights sum to 1."""
        rows = np.flatnonzero(~self._is_tested) if genes is None else self._rows(genes)
        voters, weights = self._heaviest_first(rows)
        table, voters = self.genes.table, voters.ravel()
        return pd.DataFrame(
            {
                "gene": table["id"].array.take(
                    self.predictions.genes[rows].repeat(weights.shape[1])
                ),
                "voter": table["id"].array.take(voters),
                "symbol": table["symbol"].array.take(voters),
                "product": table["description"].array.take(voters),
                "vote": self.names[self.truth[voters]],
                "weight": weights.ravel(),
            }
        )

    def per_class(self) -> pd.DataFrame:
        """On held-out genes: the share of each class found, and of its calls that were right."""
        truth, calls, _ = self._tested
        genes, called, right = (
            np.bincount(each, minlength=len(self.names))
            for each in (truth, calls, calls[calls == truth])
        )
        new = np.bincount(self.predictions.classes[~self._is_tested, 0], minlength=len(self.names))
        frame = pd.DataFrame({"class": self.names, "genes": genes, "called": called})
        frame["accuracy"], frame["precision"] = right / frame["genes"], right / frame["called"]
        frame["new_calls"] = new
        return frame.sort_values("genes", ascending=False, kind="stable", ignore_index=True)

    def reliability(self) -> pd.DataFrame:
        """On held-out genes: the mean confidence in each band, and the share called right."""
        truth, calls, confidence = self._tested
        bands = np.digitize(confidence, BANDS[1:-1])
        frame = pd.DataFrame({"from": BANDS[bands], "to": BANDS[bands + 1]})
        frame = frame.assign(confidence=confidence, right=calls == truth)
        return frame.groupby(["from", "to"], as_index=False).agg(
            genes=("right", "size"), confidence=("confidence", "mean"), accuracy=("right", "mean")
        )

    def removed(self) -> pd.DataFrame:
        """The label's closure and what else gives it away, none of which was read."""
        return pd.DataFrame(map(asdict, self.removals), columns=["what", "name", "reason"])

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(self.facts.items(), columns=["key", "value"], dtype=object)

    @cached_property
    def facts(self) -> dict[str, str | float]:
        truth, calls, _ = self._tested
        right, commonest = calls == truth, truth == np.bincount(truth).argmax()
        gain = right.astype(float) - commonest
        return {
            "label": self.label,
            "classes": len(self.names),
            "held_out_genes": len(truth),
            "accuracy": float(right.mean()),
            "accuracy_low": max(float(right.mean()) - self._margin(right), 0),
            "accuracy_high": min(float(right.mean()) + self._margin(right), 1),
            "mean_class_accuracy": float(self.per_class()["accuracy"].mean()),
            "majority_accuracy": float(commonest.mean()),
            "beats_majority": bool(gain.mean() > self._margin(gain)),
            "called_genes": int((~self._is_tested).sum()),
            "atypical_calls": int((~self._is_tested & ~self._is_typical).sum()),
            "genes_without_evidence": len(self.genes) - len(self.predictions.genes),
            "layers_and_columns_left_out": len(self.removals),
        }

    def __repr__(self) -> str:
        text = (
            "Called {label} for {called_genes:,} unlabelled genes, without the label's closure. "
            "Accuracy on {held_out_genes:,} genes in held-out groups: {accuracy:.3f} (95%: "
            "{accuracy_low:.3f} to {accuracy_high:.3f}); the commonest of {classes} classes "
            "would score {majority_accuracy:.3f}."
        )
        if not self.facts["beats_majority"]:
            text += " These calls are no better than that."
        if self.facts["atypical_calls"] > ATYPICAL_WARNING * (~self._is_tested).sum():
            text += (
                "\n{atypical_calls:,} of the called genes are unlike the labelled ones "
                "(`typical` is False), so the test says little about their calls."
            )
        return text.format_map(self.facts)

    @cached_property
    def _is_typical(self) -> Array:
        typicality = self.typicality[self.predictions.genes]
        return typicality >= np.quantile(typicality[self._is_tested], ATYPICAL)

    @cached_property
    def _is_tested(self) -> Array:
        return self.truth[self.predictions.genes] >= 0

    @cached_property
    def _tested(self) -> tuple[Array, Array, Array]:
        predictions, rows = self.predictions, self._is_tested
        return (
            self.truth[predictions.genes[rows]],
            predictions.classes[rows, 0],
            predictions.confidence[rows],
        )

    def _margin(self, values: Array) -> float:
        """Of their mean, at 95%. The genes of a group are not independent."""
        groups = self.genes.table["group"].to_numpy()[self.predictions.genes[self._is_tested]]
        sums = np.bincount(groups, values - values.mean())
        return float(NORMAL_95 * np.sqrt(sums @ sums) / len(values))

    def _rows(self, genes: str | Iterable[str]) -> Array:
        asked = pd.unique(self.genes.find_all([genes] if isinstance(genes, str) else genes))
        if len(bare := asked[~np.isin(asked, self.predictions.genes)]):
            raise InputError(
                f"{self.genes.table['id'].iloc[bare[0]]} has no edge or measurement outside the "
                f"closure of {self.label}, so it gets no call. Leave it out."
            )
        return np.searchsorted(self.predictions.genes, asked)

    def _surest_first(self, chosen: Array) -> Array:
        order = np.argsort(-self.predictions.confidence[chosen].round(10), kind="stable")
        return np.flatnonzero(chosen)[order]

    def _heaviest_first(self, rows: Array) -> tuple[Array, Array]:
        voters, weights = self.predictions.voters[rows], self.predictions.weights[rows]
        order = np.lexsort((voters, -weights.round(10)))
        return np.take_along_axis(voters, order, 1), np.take_along_axis(weights, order, 1)

    def _calls(self, rows: Array) -> pd.DataFrame:
        predictions, table = self.predictions, self.genes.table
        genes, top, shares = (
            predictions.genes[rows],
            predictions.classes[rows],
            predictions.shares[rows],
        )
        shown = short_names(self.genes)
        voters, weights = self._heaviest_first(rows)
        agree = self.truth[voters] == top[:, :1]
        neighbours = [
            "; ".join(f"{n} {w:.2f}" for n, w in zip(shown[who[k]], each[k], strict=True))
            for who, each, agrees in zip(voters, weights, agree, strict=True)
            for k in [np.flatnonzero(agrees)[:NAMED]]
        ]
        return pd.DataFrame(
            {
                "gene": table["id"].array.take(genes),
                "call": self.names[top[:, 0]],
                "confidence": predictions.confidence[rows],
                "typical": self._is_typical[rows],
                "known": np.append(self.names, "")[self.truth[genes]],
                "symbol": table["symbol"].array.take(genes),
                "product": table["description"].array.take(genes),
                "vote_share": shares[:, 0],
                "runner_up": np.where(shares[:, 1] > 0, self.names[top[:, 1]], ""),
                "neighbours": pd.Series(neighbours, dtype=str),
            }
        )
