"""How far each pair moved between two spaces, and whether that is more than noise.

Three things move a pair although nothing is newly known of it. A new calibration rescales all
logits, and is undone. Where weights are fitted, a seed changes them, and the part of a shift that
new weights explain is set aside. What is left is measured on the pairs that no change touches.
"""

from dataclasses import dataclass, replace

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.queries.compare.alignment import Alignment, Compared
from gpu_starplast.queries.compare.inputs import CHANGED, InputChange

# Pairs on which the scale, the weights and the noise are measured, and pairs explained at a time.
SAMPLE, EXPLAINED = 30_000, 2**13
# The scale is fitted this many times, each on the half of the pairs that moved least.
TRIMMINGS = 10
# It is fitted on the pairs that both spaces store, given so many.
FEWEST_ANCHORS = 100
# The noise is this quantile of the untouched pairs' shifts, given enough of them.
NOISE_QUANTILE, FEWEST_CONTROLS = 0.999, 1000
# In standard deviations of the stored logits: the least shift worth reporting, and the noise
# that is assumed where it cannot be measured.
LEAST_SHIFT, ASSUMED_NOISE = 0.5, 0.75


@dataclass(frozen=True, eq=False)
class Shifts:
    """Pairs are in joint numbers, and shifts in the new space's logits."""

    old: Compared
    new: Compared
    alignment: Alignment
    changes: list[InputChange]
    scale: tuple[float, float] = (0.0, 1.0)  # takes an old logit to the new scale
    # For each side's sources, and then 1: what of a shift their changed weights explain.
    reweighting: Array | None = None
    noise: float = 0.0
    controls: int = 0  # the untouched pairs behind `noise`, or 0 if it was not measured

    def fitted(self, stored: Pairs, is_in_both: Array) -> "Shifts":
        """With the scale, the weights and the noise measured on these pairs."""
        shared = stored[self.alignment.old.has(stored) & self.alignment.new.has(stored)]
        sample = shared[:: len(shared) // SAMPLE + 1]
        if len(sample) < 2:
            return self
        before, after = self.logits(sample)
        # Pairs that only one space stores can be most of them, and all at the other's floor.
        steady = stored[is_in_both][:: int(is_in_both.sum()) // SAMPLE + 1]
        anchors = self.logits(steady) if len(steady) >= FEWEST_ANCHORS else (before, after)
        found = replace(self, scale=_common_scale(*anchors))
        shifts = found.shifts(before, after)
        least, assumed = LEAST_SHIFT * float(after.std()), ASSUMED_NOISE * float(after.std())
        if not self.depends_on_seed:
            return replace(found, noise=least)
        if not self._method_changed:
            found = replace(found, reweighting=found._fit_reweighting(sample, shifts))
        untouched = ~self.touched(sample)
        if untouched.sum() < FEWEST_CONTROLS:
            return replace(found, noise=assumed)
        sizes = found._unexplained(sample[untouched], shifts[untouched])
        noise = max(float(np.quantile(sizes, NOISE_QUANTILE)), least)
        return replace(found, noise=noise, controls=len(sizes))

    @property
    def depends_on_seed(self) -> bool:
        return not (self.old.ignores_seed and self.new.ignores_seed)

    def logits(self, pairs: Pairs) -> tuple[Array, Array]:
        """In each space, and NaN where it lacks a gene."""
        found = np.full((2, len(pairs)), np.nan)
        sides = (self.old, self.alignment.old), (self.new, self.alignment.new)
        for row, (side, numbering) in zip(found, sides, strict=True):
            has, ranking = np.flatnonzero(numbering.has(pairs)), side.contents.rankings[side.key]
            own, stored = numbering.own_pairs(pairs[has]), np.append(ranking.pairs.keys(), -1)
            places: Array = np.searchsorted(stored[:-1], own.keys())
            is_stored = stored[places] == own.keys()
            row[has[is_stored]] = ranking.logits[places[is_stored]]
            row[has[~is_stored]] = side.scorer.logits(own[~is_stored])
        return found[0], found[1]

    def shifts(self, before: Array, after: Array) -> Array:
        return after - (self.scale[0] + self.scale[1] * before)

    def touched(self, pairs: Pairs) -> Array:
        """Whether any change alters the evidence of either gene."""
        marks = np.zeros(len(self.alignment.table), dtype=bool)
        for change in self.changes:
            marks[change.genes] = True
        return marks[pairs.a] | marks[pairs.b]

    def are_real(self, pairs: Pairs, shifts: Array) -> Array:
        """A pair with a gene that one space lacks has no shift, and is real."""
        # Where no seed is at work, an untouched pair moves by a change's effects along paths.
        may_be_real = self.touched(pairs) | (not self.depends_on_seed)
        real = may_be_real & (np.abs(shifts) > self.noise + 1e-9)
        real[real] = self._unexplained(pairs[real], shifts[real]) > self.noise
        return real | np.isnan(shifts)

    def leading_sources(self, pairs: Pairs, shifts: Array) -> Array:
        """For each pair, the source whose contribution moved furthest the way that it did."""
        sources = np.array(sorted({*self.old.scorer.sources, *self.new.scorer.sources}), object)
        rows = np.searchsorted(sources, [*self.old.scorer.sources, *self.new.scorer.sources])
        olds, found = len(self.old.scorer.sources), np.full(len(pairs), "", dtype=object)
        moved = np.flatnonzero(np.abs(shifts) > 1e-6)

        def explain(part: slice) -> None:
            at, moves = moved[part], np.zeros((len(sources), len(moved[part])))
            parts = self._contributions(pairs[at])
            weights = np.r_[np.full(olds, -self.scale[1]), np.ones(len(rows) - olds)]
            if self.reweighting is not None:
                weights -= self.reweighting[:-1]
            parts *= weights[:, None]
            moves[rows[:olds]] = parts[:olds]
            moves[rows[olds:]] += parts[olds:]
            found[at] = sources[(moves * np.sign(shifts[at])).round(9).argmax(axis=0)]

        self.new.scorer.evidence.backend.map(explain, spans(len(moved), EXPLAINED))
        return found

    @property
    def _method_changed(self) -> bool:
        return any(change.type == "method" for change in self.changes)

    def _contributions(self, pairs: Pairs) -> Array:
        """A row for each source of the old space, and then for each of the new."""
        sides = (self.old, self.alignment.old), (self.new, self.alignment.new)
        return np.vstack([side.scorer.contributions(n.own_pairs(pairs)) for side, n in sides])

    def _fit_reweighting(self, sample: Pairs, shifts: Array) -> Array:
        """Least squares on one side's contribution of each source that both were given."""
        parts = self._contributions(sample)
        fixed = {change.name for change in self.changes if change.change != CHANGED}
        free: dict[str, int] = {}
        for row, source in enumerate([*self.old.scorer.sources, *self.new.scorer.sources]):
            if source not in fixed and parts[row].any():
                free.setdefault(source, row)
        rows, weights = [*free.values(), len(parts)], np.zeros(len(parts) + 1)
        design = np.vstack([parts[rows[:-1]], np.ones(len(sample))])
        weights[rows] = np.linalg.lstsq(design @ design.T, design @ shifts, rcond=1e-12)[0]
        return weights

    def _unexplained(self, pairs: Pairs, shifts: Array) -> Array:
        """The size of each shift, less any of it that other weights would have brought."""
        if self.reweighting is None:
            return np.abs(shifts)
        explained = np.zeros(len(pairs))
        for part in spans(len(pairs), EXPLAINED):
            explained[part] = self.reweighting[:-1] @ self._contributions(pairs[part])
        return np.clip(
            np.sign(shifts) * (shifts - explained - self.reweighting[-1]), 0, abs(shifts)
        )


def _common_scale(before: Array, after: Array) -> tuple[float, float]:
    """The intercept and slope that give the pairs that moved least the same mean and spread."""
    if min(np.ptp(before), np.ptp(after)) < 1e-9:
        return 0.0, 1.0  # A model in which all pairs tie has no scale.
    intercept, slope, kept = float(after.mean() - before.mean()), 1.0, np.ones(len(after), bool)
    for _ in range(TRIMMINGS):
        # Many pairs of a sparse space tie, and a scale cannot be had from those alone.
        if before[kept].std() <= 0.1 * before.std() or after[kept].std() <= 0.1 * after.std():
            break
        slope = float(after[kept].std() / before[kept].std())
        intercept = float(after[kept].mean() - slope * before[kept].mean())
        sizes = np.abs(after - intercept - slope * before).round(9)
        kept = sizes <= np.median(sizes)
    return intercept, slope
