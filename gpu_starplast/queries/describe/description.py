"""A gene's description in brief: one table, and the same as text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpu_starplast.queries.describe.facts import OTHER_PARTNERS, GeneFacts
from gpu_starplast.queries.describe.measurements import TAIL
from gpu_starplast.queries.describe.suggestions import NAMED
from gpu_starplast.queries.gap_trust import has_skill
from gpu_starplast.queries.known_sets import KnownSets
from gpu_starplast.storage.contents import ALL_LAYERS

# Rows of the brief description: for each standard, of the measurements, and genes of a module.
SETS, EXPERIMENTS, MEMBERS = 4, 6, 12
HEADINGS = {
    "gene": "",
    "label": "Labels",
    "set": "Known sets",
    "measurement": f"Stands out (the top or bottom {TAIL:.0%} of genes)",
    "link": "Recorded links, the strongest first",
    "partner": "Best partners",
    "gap": "Further partners, as the model of each standard and layer predicts them",
    "module": "Module",
    "suggestion": "Suggested by its neighbours",
    "note": "Notes",
}


class Line(NamedTuple):
    section: str
    source: str
    item: str
    detail: str = ""
    probability: float = np.nan
    chance: float = np.nan
    hit_rate: float = np.nan


@dataclass(frozen=True, eq=False, repr=False)
class Description(GeneFacts):
    """What `Space.describe` found. It prints as text, and each part is a frame."""

    def to_frame(self) -> pd.DataFrame:
        """The first rows of every part, as `section, source, item, detail` and their figures."""
        return pd.DataFrame(self._lines())

    def __repr__(self) -> str:
        text, previous = [], ("gene", "")
        for line in self._lines():
            if line.section != previous[0]:
                text += ["", HEADINGS[line.section]]
            source = (
                self.contents.title(line.source) if line.source in self._titled else line.source
            )
            is_listed = line.section in ("set", "gap", "suggestion")
            if is_listed and source and (line.section, line.source) != previous:
                rate = f" (hit rate of its best gaps among all genes: {line.hit_rate:.0%})"
                text.append(f"  {source}{'' if np.isnan(line.hit_rate) else rate}")
            indent = "" if line.section == "gene" else "    " if is_listed and source else "  "
            lead = f"{source}: " if source and not is_listed else ""
            detail = f" ({line.detail})" if line.detail else ""
            text.append(f"{indent}{_figure(line)}{lead}{line.item}{detail}")
            previous = line.section, line.source
        return "\n".join(text)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'

    @property
    def _titled(self) -> set[str]:
        return set(self.contents.sources) - set(self.contents.labels)

    def _lines(self) -> list[Line]:
        # These parts spend most of their time outside the GIL, in reading and in NumPy.
        parts = "module", "partners", "suggestions", "measurements"
        self.contents.evidence.backend.map(partial(getattr, self), parts)
        row = self.contents.genes.table.iloc[self.gene]
        return [
            Line("gene", "", f"{row['id']} {row['symbol']}".strip(), row["description"]),
            *self._known(),
            *self._measured(),
            *self._partners(),
            *self._module(),
            *self._suggested(),
            *(Line("note", "", note) for note in self._notes()),
        ]

    def _known(self) -> Iterator[Line]:
        # A dataset may hold one label under two names.
        for label, value, size in self.labels.drop_duplicates(["class", "size"]).to_numpy():
            yield Line("label", label, value, _genes(size) if size > 1 else "")
        for standard, sets in self.sets[self.sets["same_as"] == ""].groupby("standard", sort=False):
            for name, size in sets[["set", "size"]].head(SETS).to_numpy():
                yield Line("set", str(standard), name, _genes(size))
            if len(sets) > SETS:
                yield Line("set", str(standard), f"and {len(sets) - SETS:,} more")
        if self.sets.empty and self.contents.standards:
            yield Line("set", "", f"None in {' or '.join(self.contents.standards)}.")

    def _measured(self) -> Iterator[Line]:
        for row in _rows(self.measurements.head(EXPERIMENTS)):
            value = "" if np.isnan(row.value) else f"value {row.value:.4g}, "
            detail = f"{value}percentile {row.percentile:.1f} of {_genes(row.measured_genes)}"
            if row.columns > 1:
                detail += f"; in {row.columns_in_tail} of {row.columns} columns"
            yield Line("measurement", row.experiment, f"{row.side} {row.column}", detail)
        if (more := len(self.measurements) - EXPERIMENTS) > 0:
            yield Line("measurement", "", f"and in {more:,} more")
        for row in _rows(self.links):
            detail = row.strongest + ", ..." * bool(row.strongest and row.partners > OTHER_PARTNERS)
            detail = detail if row.kind == "measured" else "an annotation"
            yield Line("link", row.layer, _genes(row.partners), detail)

    def _partners(self) -> Iterator[Line]:
        if not has_skill(self.contents, self.report, ALL_LAYERS):
            yield Line("partner", "", "None, as the default model does no better than chance.")
        for row in _rows(self.partners):
            name = ": ".join(filter(None, (row.symbol or row.gene, row.product)))
            section = "gap" if row.question else "partner"
            figures = row.probability, row.chance, row.hit_rate
            yield Line(section, row.question, name, row.measured_in, *figures)

    def _module(self) -> Iterator[Line]:
        if (members := self.module).empty:
            yield Line("module", "", "In no module. `modules --resolution 0.5` gives wider ones.")
            return
        first, names = (
            members.iloc[0],
            members["symbol"].where(members["symbol"] != "", members["gene"]),
        )
        more = f" and {len(names) - MEMBERS} more" if len(names) > MEMBERS else ""
        like = f", like {first['known_set']}" if first["known_set"] else ""
        listed, detail = ", ".join(names[:MEMBERS]) + more, _genes(len(names)) + like
        yield Line("module", first["module"], listed, detail, first["module_probability"])

    def _suggested(self) -> Iterator[Line]:
        for source, rows in self.suggestions.groupby("source", sort=False):
            for row in _rows(rows):
                more = f" and {extra} more" if (extra := row.votes - NAMED) > 0 else ""
                detail = f"{'already known; ' * row.known}from {row.neighbours}{more}"
                yield Line("suggestion", str(source), row.set, detail, chance=row.chance)
        if self.suggestions.empty:
            yield Line("suggestion", "", f"Nothing to suggest: {self._why_nothing()}.")

    def _why_nothing(self) -> str:
        if not self.contents.evidence.known[self.gene]:
            return "the gene has no edge and no measurement"
        if self.tests.empty:
            return "the space has no standard, and no label that the gene lacks. Build with --known"
        if not len(tested := self.tests["source"][self.tests["note"] == ""]):
            return "no chance could be measured in this space"
        return f"its neighbours agree on no set or class ({', '.join(tested)})"

    def _notes(self) -> Iterator[str]:
        if self.contents.quiet[self.gene]:
            yield "The gene is silent or thinly measured. Its partners may be alike only in that."
        if len(self.suggestions):
            yield (
                "A suggestion's chance is how often one like it was right for an annotated gene "
                "whose annotations were hidden. It is too high for a gene that belongs to no set, "
                "and for a set that curators have considered and rejected."
            )
        for row in _rows(self.tests[self.tests["note"] != ""]):
            yield f"No suggestions from {row.source}: {row.note}."
        sets = [*self.sets["standard"], *self.suggestions["source"]]
        yield from KnownSets.of(self.contents.standards.values()).credits(sets)


def _figure(line: Line) -> str:
    """A chance reads as a percentage, so that it is not taken for a probability."""
    if not np.isnan(line.chance):
        return (
            f"{min(line.chance, 0.99):4.0%} chance  " if line.chance >= 0.005 else " <1% chance  "
        )
    return "" if np.isnan(line.probability) else f"{min(line.probability, 0.999):.3f}  "


def _rows(frame: pd.DataFrame) -> Iterator[Any]:
    return iter(frame.itertuples(index=False))


def _genes(count: int) -> str:
    return f"{count:,} gene{'s' * (count != 1)}"
