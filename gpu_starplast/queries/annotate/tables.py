"""The calls for a label, who voted for them, and how often such calls were right."""

import warnings
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.evaluation.metrics import NORMAL_95
from gpu_starplast.evidence.guard import Removal
from gpu_starplast.queries.annotate.abstention import UNLIKE, UNRELIABLE, UNSURE, Decisions
from gpu_starplast.queries.annotate.knn import Predictions
from gpu_starplast.queries.gene_list import describe_unused, resolve_list
from gpu_starplast.queries.graphs import short_names

# Voters named beside a call; `votes` lists them all.
NAMED = 3
# Bands of confidence wide enough to hold a few dozen genes each.
BANDS = np.array([0, 0.3, 0.5, 0.7, 0.9, 1])


@dataclass(frozen=True, eq=False)
class Annotation:
    """What `Space.annotate` found. A labelled gene's row is from when its group was held out."""

    genes: Genes
    label: str
    names: Array  # of the classes
    truth: Array  # each gene's class, or -1
    predictions: Predictions  # a row for each gene with evidence, in gene order
    decisions: Decisions
    removals: list[Removal]

    def calls(self, genes: str | Iterable[str] | None = None) -> pd.DataFrame:
        """A row a gene, with its `best_guess`. Where `call` is empty, `reason` says why.

        Parameters
        ----------
        genes : str or iterable of str, optional
            Ids, symbols or aliases. Names that cannot be used are skipped, with a warning that
            lists them. The default is every unlabelled gene: the calls first, by confidence.
        """
        if genes is not None:
            return self._calls(self._rows(genes))
        return self._calls(self._surest_first(self._known < 0)).drop(columns="known")

    def held_out(self) -> pd.DataFrame:
        """`calls` for the labelled genes, from which every figure comes."""
        return self._calls(self._surest_first(self._known >= 0))

    def votes(self, genes: str | Iterable[str] | None = None) -> pd.DataFrame:
        """Every voter of each gene. A gene's weights sum to 1.

        Parameters
        ----------
        genes : str or iterable of str, optional
            As for `calls`.
        """
        rows = np.flatnonzero(self._known < 0) if genes is None else self._rows(genes)
        voters, weights = self._heaviest_first(rows)
        table, voters = self.genes.table, voters.ravel()
        asked = self.predictions.genes[rows].repeat(weights.shape[1])
        return pd.DataFrame(
            {
                "gene": table["id"].array.take(asked),
                "voter": table["id"].array.take(voters),
                "symbol": table["symbol"].array.take(voters),
                "product": table["description"].array.take(voters),
                "vote": self.names[self.truth[voters]],
                "weight": weights.ravel(),
            }
        )

    def unused(self, genes: str | Iterable[str]) -> pd.DataFrame:
        """`name, reason` for each name that `calls` and `votes` skip.

        Parameters
        ----------
        genes : str or iterable of str
            Ids, symbols or aliases.
        """
        return self._resolve(genes)[1]

    def per_class(self) -> pd.DataFrame:
        """For each class: how its held-out genes fared, its threshold and its new calls."""

        def count(classes: Array) -> pd.Series:
            return pd.Series(np.bincount(classes, minlength=len(self.names)))

        known, guesses, is_call = self._known, self._guesses, self._is_call
        genes, called = count(known[known >= 0]), count(guesses[is_call & (known >= 0)])
        thresholds = self.decisions.min_confidence
        frame = pd.DataFrame(
            {
                "class": self.names,
                "genes": genes,
                "called": called,
                "accuracy": count(known[guesses == known]) / genes,
                "precision": count(known[is_call & (guesses == known)]) / called,
                "new_calls": count(guesses[is_call & (known < 0)]),
                "min_confidence": np.where(np.isinf(thresholds), np.nan, thresholds),
            }
        )
        return frame.sort_values("genes", ascending=False, kind="stable", ignore_index=True)

    def reliability(self) -> pd.DataFrame:
        """On held-out genes: the mean confidence in each band, and the share guessed right."""
        confidence = self.predictions.confidence
        bands = np.digitize(confidence, BANDS[1:-1])
        frame = pd.DataFrame({"from": BANDS[bands], "to": BANDS[bands + 1]})
        frame = frame.assign(confidence=confidence, right=self._guesses == self._known)
        by_band = frame[self._known >= 0].groupby(["from", "to"], as_index=False)
        return by_band.agg(
            genes=("right", "size"), confidence=("confidence", "mean"), accuracy=("right", "mean")
        )

    def removed(self) -> pd.DataFrame:
        """The layers and columns that would give the label away, none of which was read."""
        return pd.DataFrame(map(asdict, self.removals), columns=["what", "name", "reason"])

    def summary(self) -> pd.DataFrame:
        """The overall figures, as `key, value`."""
        return pd.DataFrame(self.facts.items(), columns=["key", "value"], dtype=object)

    @cached_property
    def facts(self) -> dict[str, Any]:
        tested = self._known >= 0
        truth, is_call = self._known[tested], self._is_call[tested]
        right, commonest = self._guesses[tested] == truth, truth == np.bincount(truth).argmax()
        gain, reasons = right.astype(float) - commonest, self.decisions.reasons[~tested]
        return {
            "label": self.label,
            "classes": len(self.names),
            "held_out_genes": len(truth),
            "held_out_calls": int(is_call.sum()),
            "precision": _mean(right[is_call]),
            "accuracy": float(right.mean()),
            "accuracy_low": max(float(right.mean()) - self._margin(right), 0),
            "accuracy_high": min(float(right.mean()) + self._margin(right), 1),
            "mean_class_accuracy": float(self.per_class()["accuracy"].mean()),
            "majority_accuracy": float(commonest.mean()),
            "beats_majority": bool(gain.mean() > self._margin(gain)),
            "unlabelled_genes": len(reasons),
            "called_genes": int((reasons == "").sum()),
            "mean_confidence": _mean(self.predictions.confidence[self._is_call & ~tested]),
            "atypical_genes": int((reasons == UNLIKE).sum()),
            "low_confidence_genes": int((reasons == UNSURE).sum()),
            "unreliable_class_genes": int((reasons == UNRELIABLE).sum()),
            "genes_without_evidence": len(self.genes) - len(tested),
            "layers_and_columns_left_out": len(self.removals),
        }

    def __repr__(self) -> str:
        facts = self.facts
        text = "Called {label} for {called_genes:,} of {unlabelled_genes:,} unlabelled genes"
        text += (
            ", with a mean confidence of {mean_confidence:.2f}." if facts["called_genes"] else "."
        )
        reasons = pd.Series(self.decisions.reasons[~self._is_call & (self._known < 0)])
        if counts := [f"{reason} ({n:,})" for reason, n in reasons.value_counts().items()]:
            text += f" No call for the rest: {', '.join(counts)}."
        if facts["held_out_calls"]:
            text += (
                "\nHeld out in turn, {held_out_calls:,} of {held_out_genes:,} labelled genes got a "
                "call, and {precision:.0%} of those calls were right."
            )
        text += (
            "\nAccuracy of the best guess in held-out groups: {accuracy:.3f} (95%: "
            "{accuracy_low:.3f} to {accuracy_high:.3f}); the commonest of {classes} classes "
            "would score {majority_accuracy:.3f}."
        )
        if not facts["beats_majority"]:
            text += " The guesses are no better than that."
        if facts["called_genes"] > facts["held_out_genes"]:
            text += (
                "\nThese calls assume that every gene belongs to a class. If many belong to none, "
                'give some of those a class of their own, such as "none".'
            )
        return text.format_map(facts)

    @cached_property
    def _known(self) -> Array:
        return self.truth[self.predictions.genes]

    @cached_property
    def _guesses(self) -> Array:
        return self.predictions.classes[:, 0]

    @cached_property
    def _is_call(self) -> Array:
        return self.decisions.reasons == ""

    def _margin(self, values: Array) -> float:
        """The 95% margin of a mean over held-out genes, with errors clustered by gene group."""
        groups = self.genes.table["group"].to_numpy()[self.predictions.genes[self._known >= 0]]
        sums = np.bincount(groups, values - values.mean())
        return float(NORMAL_95 * np.sqrt(np.sum(sums**2)) / len(values))

    def _resolve(self, genes: str | Iterable[str]) -> tuple[Array, pd.DataFrame]:
        has_evidence = np.isin(np.arange(len(self.genes)), self.predictions.genes)
        return resolve_list(self.genes, has_evidence, genes)

    def _rows(self, genes: str | Iterable[str]) -> Array:
        asked, unused = self._resolve(genes)
        if len(unused):
            warnings.warn(" ".join(describe_unused(unused)), stacklevel=3)
        return np.searchsorted(self.predictions.genes, asked)

    def _surest_first(self, chosen: Array) -> Array:
        order = np.lexsort((-self.predictions.confidence.round(10), ~self._is_call))
        return order[chosen[order]]

    def _heaviest_first(self, rows: Array) -> tuple[Array, Array]:
        voters, weights = self.predictions.voters[rows], self.predictions.weights[rows]
        order = np.lexsort((voters, -weights.round(10)))
        return np.take_along_axis(voters, order, 1), np.take_along_axis(weights, order, 1)

    def _named_voters(self, rows: Array) -> pd.Series:
        """The heaviest voters for each row's best guess, with their weights."""
        shown, (voters, weights) = short_names(self.genes), self._heaviest_first(rows)
        agree = self.truth[voters] == self._guesses[rows, None]
        named = agree & (agree.cumsum(axis=1) <= NAMED)
        texts = list(map("{} {:.2f}".format, shown[voters[named]], weights[named].tolist()))
        bounds = pairwise([0, *named.sum(axis=1).cumsum().tolist()])
        return pd.Series(["; ".join(texts[start:stop]) for start, stop in bounds], dtype=str)

    def _calls(self, rows: Array) -> pd.DataFrame:
        chosen, table = self.predictions[rows], self.genes.table
        guess, runner_up = self.names[chosen.classes.T]
        return pd.DataFrame(
            {
                "gene": table["id"].array.take(chosen.genes),
                "call": np.where(self._is_call[rows], guess, ""),
                "confidence": chosen.confidence,
                "best_guess": guess,
                "reason": self.decisions.reasons[rows],
                "known": np.append(self.names, "")[self._known[rows]],
                "symbol": table["symbol"].array.take(chosen.genes),
                "product": table["description"].array.take(chosen.genes),
                "typical": self.decisions.typical[rows],
                "vote_share": chosen.shares[:, 0],
                "runner_up": np.where(chosen.shares[:, 1] > 0, runner_up, ""),
                "neighbours": self._named_voters(rows),
            }
        )


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else np.nan
