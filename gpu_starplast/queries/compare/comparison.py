"""The tables of a comparison."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.compare.alignment import Alignment, Compared, Numbering
from gpu_starplast.queries.compare.inputs import input_changes
from gpu_starplast.queries.compare.shifts import Shifts
from gpu_starplast.queries.pair_table import score_table
from gpu_starplast.queries.shortlist import best_first

# Inputs named as the cause of one pair's change, and in the summary's sentences.
CAUSES, LISTED = 3, 6
GAPS = 50
GRADES = ("average_precision", "auroc")


def compare(old: Compared, new: Compared) -> "Comparison":
    """See `Space.compare`."""
    alignment = Alignment.of(old.contents.genes, new.contents.genes)
    stored = [
        numbering.joint_keys(side.contents.rankings[side.key].pairs)
        for side, numbering in ((old, alignment.old), (new, alignment.new))
    ]
    keys = new.scorer.evidence.backend.distinct(np.concatenate(stored))
    is_stored = np.zeros((2, len(keys)), dtype=bool)
    for marks, some in zip(is_stored, stored, strict=True):
        marks[np.searchsorted(keys, some)] = True
    pairs, shifts = (
        Pairs.from_keys(keys),
        Shifts(old, new, alignment, input_changes(old, new, alignment)),
    )
    return Comparison(shifts.fitted(pairs, is_stored.all(axis=0)), pairs, is_stored)


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `Space.compare` found."""

    _shifts: Shifts
    _stored: Pairs  # in either space
    _is_stored: Array  # a row for each space

    def inputs(self) -> pd.DataFrame:
        """`input, type, change, detail` for each input, setting and file that differs."""
        rows = [(each.name, each.type, each.change, each.detail) for each in self._shifts.changes]
        return pd.DataFrame(rows, columns=["input", "type", "change", "detail"], dtype=str)

    def pairs(self, top: int | None = None, *, noise: bool = False) -> pd.DataFrame:
        """The stored pairs that really changed, the largest shift first.

        Parameters
        ----------
        top
            Only so many. Pairs of a gene that one space lacks come after those with a shift.
        noise
            Also list the pairs that did not change, or did so by no more than noise.
        """
        if top is not None and top < 0:
            raise InputError(f"top must be 0 or more, not {top}.")
        before, after, shifts, real = self._judged
        sizes = np.where(np.isnan(shifts), sigmoid(np, np.fmax(before, after)), 1 + np.abs(shifts))
        chosen = np.flatnonzero(real | noise)
        chosen = chosen[best_first(self._stored[chosen], sizes[chosen], top)]
        judged = [each[chosen] for each in self._judged]
        return self._table(self._stored[chosen], judged, self._changes[chosen])

    def gaps(self, top: int = GAPS) -> pd.DataFrame:
        """The pairs that are in only one of the two gap lists, with their ranks.

        Parameters
        ----------
        top
            The length of each list.
        """
        shifts, ranks = self._shifts, []
        for side, numbering in self._sides:
            listed, ids = side.gaps(top), pd.Index(side.contents.genes.table["id"])
            pairs = Pairs(*(ids.get_indexer(listed[end]) for end in ("gene_a", "gene_b")))
            ranks.append(pd.Series(np.arange(len(pairs)) + 1, numbering.joint_keys(pairs), "Int64"))
        came, went = (a.index[~a.index.isin(b.index)] for a, b in (ranks[::-1], ranks))
        keys = np.r_[came, went].astype(np.int64)
        pairs = Pairs.from_keys(keys)
        changes = np.repeat(["came", "went"], [len(came), len(went)])
        *judged, real = self._judge(pairs)
        # A gap that a layer now records has gone for a reason, however little it moved.
        for change in shifts.changes:
            real |= np.isin(keys, change.edges)
        table = self._table(pairs, [*judged, real], changes)
        for place, (name, rank) in enumerate(zip(("rank_old", "rank_new"), ranks, strict=True), 5):
            table.insert(place, name, rank.reindex(keys).array)
        return table

    def standards(self) -> pd.DataFrame:
        """Each standard's two grades: the models, then the sources that moved most."""
        keys = ["standard", "source", "type"]
        empty = pd.DataFrame(columns=[*keys, *GRADES, "auroc_low", "auroc_high"])
        old, new = (
            side.report.tables.get("standards", empty).astype(dict.fromkeys(keys, str))
            for side, _ in self._sides
        )
        both = old.merge(new, "outer", keys, suffixes=("_old", "_new"))
        table = both[keys].copy()
        for grade in GRADES:
            before, after = (both[f"{grade}_{side}"].astype(float) for side in ("old", "new"))
            table[f"{grade}_old"], table[f"{grade}_new"] = before, after
            table[f"{grade}_change"] = after - before
        table["auroc_margin"] = (both["auroc_high_new"] - both["auroc_low_new"]).astype(float) / 2
        size = table["average_precision_change"].abs().fillna(np.inf).round(9)
        order = np.lexsort((-size * (table["type"] != "model"), table["type"] != "model"))
        return table.iloc[order].sort_values("standard", kind="stable", ignore_index=True)

    def summary(self) -> pd.DataFrame:
        """The overall figures, as `key, value`."""
        return pd.DataFrame(self.facts.items(), columns=["key", "value"], dtype=object)

    @cached_property
    def facts(self) -> dict[str, Any]:
        shifts, real, gaps = self._shifts, self._judged[-1], self.gaps()
        kinds = ("rose", "fell", "came", "went")
        return {
            "shared_genes": len(shifts.alignment.shared),
            "pairs_compared": len(self._stored),
            "real_changes": int(real.sum()),
            **{f"pairs_{kind}": int((self._changes[real] == kind).sum()) for kind in kinds},
            "pairs_swapped_by_noise": int((~self._is_stored.all(axis=0) & ~real).sum()),
            "noise": shifts.noise,
            "control_pairs": shifts.controls,
            **{f"gaps_{kind}": int((gaps["change"] == kind).sum()) for kind in kinds[2:]},
            "real_gap_changes": int(gaps["real"].sum()),
            "auroc_old": shifts.old.report.facts["auroc_configuration"],
            "auroc_new": shifts.new.report.facts["auroc_configuration"],
        }

    def __repr__(self) -> str:
        facts, changes = self.facts, self._shifts.changes
        named = [c for c in changes if c.type != "file"] or changes
        listed = [f"{c.name} ({c.detail or f'file {c.change}'})" for c in named[:LISTED]]
        listed += [f"{len(named) - LISTED} more"] * (len(named) > LISTED)
        lines = [f"What differs: {'; '.join(listed)}." if named else "No input or setting differs."]
        if facts["real_changes"] or any(len(change.genes) for change in changes):
            text = "{real_changes:,} of {pairs_compared:,} stored pairs really changed: "
            text += "{pairs_rose:,} rose, {pairs_fell:,} fell, {pairs_came:,} came and "
            text += "{pairs_went:,} went. A shift of up to {noise:.2f} logits counts as noise"
            if facts["control_pairs"]:
                text += ", by {control_pairs:,} pairs that no change touches"
            elif self._shifts.depends_on_seed:
                text += ". That is a typical bound: too few pairs are untouched to measure it"
            text += "."
        else:
            text = "No pair really changed: the same method read the same evidence."
        if facts["gaps_came"] or facts["gaps_went"]:
            text += "\nOf the first gaps, {gaps_came} came and {gaps_went} went; "
            text += "{real_gap_changes} of those changes are more than noise."
        lines.append(text.format_map(facts))
        models = self.standards().dropna().query("type == 'model'")
        for standard, rows in models.groupby("standard"):
            if rows["average_precision_change"].abs().max() > 1e-9:
                moves = [
                    f"{r.source} {r.average_precision_old:.3f} to {r.average_precision_new:.3f}"
                    for r in rows.itertuples()
                ]
                lines.append(f"Average precision on {standard}: {', '.join(moves)}.")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())

    @property
    def _sides(self) -> list[tuple[Compared, Numbering]]:
        shifts = self._shifts
        return [(shifts.old, shifts.alignment.old), (shifts.new, shifts.alignment.new)]

    def _judge(self, pairs: Pairs) -> tuple[Array, Array, Array, Array]:
        """Both logits, the shift, and whether it is real."""
        before, after = self._shifts.logits(pairs)
        shifts = self._shifts.shifts(before, after)
        return before, after, shifts, self._shifts.are_real(pairs, shifts)

    @cached_property
    def _judged(self) -> tuple[Array, Array, Array, Array]:
        return self._judge(self._stored)

    @cached_property
    def _changes(self) -> Array:
        """A pair that only one space stores came or went, unless it moved the other way."""
        (was, stays), shifts = self._is_stored, np.nan_to_num(self._judged[2]).round(6)
        cases = [~was & (shifts >= 0), ~stays & (shifts <= 0), shifts > 0, shifts < 0]
        return np.array(["came", "went", "rose", "fell", ""], object)[np.select(cases, range(4), 4)]

    def _table(self, pairs: Pairs, judged: list[Array], changes: Array) -> pd.DataFrame:
        (before, after, shifts, real), genes = judged, self._shifts.alignment.table
        sources = self._shifts.leading_sources(pairs, shifts)
        columns = {
            "gene_a": genes["id"].array.take(pairs.a),
            "gene_b": genes["id"].array.take(pairs.b),
            "probability_old": sigmoid(np, before),
            "probability_new": sigmoid(np, after),
            "change": pd.Series(changes, dtype=str),
            "real": real,
            "source": pd.Series(sources, dtype=str),
            "cause": pd.Series(self._causes(pairs, shifts, sources), dtype=str).where(real, ""),
            "shift": shifts,
        }
        for when, (side, numbering) in zip(("old", "new"), self._sides, strict=True):
            has, layers = numbering.has(pairs), np.full(len(pairs), "", dtype=object)
            own = numbering.own_pairs(pairs[has])
            scores = score_table(side.contents, side.scorer, own, np.zeros(len(own)))
            layers[has] = scores["measured_in"].to_numpy(object)
            columns[f"measured_in_{when}"] = pd.Series(layers, dtype=str)
        for end, numbers in (("a", pairs.a), ("b", pairs.b)):
            columns[f"symbol_{end}"] = genes["symbol"].array.take(numbers)
            columns[f"product_{end}"] = genes["description"].array.take(numbers)
        return pd.DataFrame(columns)

    def _causes(self, pairs: Pairs, shifts: Array, sources: Array) -> Array:
        """The changed inputs that bear most directly on each pair."""
        changes = [each for each in self._shifts.changes if len(each.genes)]
        directness = np.zeros((len(changes), len(pairs)), dtype=np.int8)
        for row, change in zip(directness, changes, strict=True):
            touches = np.isin(pairs.a, change.genes) | np.isin(pairs.b, change.genes)
            row[:] = touches * (1 + (sources == change.name))
            row[np.isin(pairs.keys(), change.edges)] = 2
        is_cause = directness == directness.max(axis=0, initial=0)
        is_cause &= is_cause.cumsum(axis=0) <= CAUSES
        causes = np.full(len(pairs), "", dtype=object)
        for marks, change in zip(is_cause, changes, strict=True):
            causes[marks] += np.where(causes[marks] == "", change.name, f", {change.name}")
        return np.where(np.isnan(shifts), "genes", causes)
