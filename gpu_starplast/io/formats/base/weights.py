"""What the numbers beside a pair mean: how strong the edge is, and whether it is one at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import distinct, matches, plain
from gpu_starplast.dataset.dataset import WeightScale
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.ends import NAMED_COLUMNS
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import (
    EdgeList,
)
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable, is_unnamed

MAX_P = 0.05
_SMALLEST = np.finfo(np.float64).smallest_subnormal  # stands in for a p-value of zero
_PUBMED_IDS = 1e5  # A column that starts above this holds references rather than counts.
_ADJUSTED = r"adj|fdr|fwer|bonferroni|corr|\bbh\b|\bq ?(val(ue)?s?)?\b"
_NEGATED = r"(?i)((^|[\s(_])[-\u2212\u2013]|neg(ative)?|minus|\b[mn])[\W_]*log"
_FOLD_CHANGE = r".*foldchange.*|(avg|mean)?fc|(silac|abundance)?ratio(hl)?"
_VERDICT = (
    r"(is)?(interacts?|interacting|interaction|significant|hit|positive|edge)|label"
    r"|.*testsignificant"
)
_YES, _NO = r"(?i)^(yes|y|true|t|\+|1)$", r"(?i)^(no|n|false|f|-|0|)$"
_SET_STRONGER = 'in a manifest, set stronger = "smaller" or "larger".'


@dataclass(frozen=True)
class Weights:
    """Which rows of a table are edges, and how strong each row is."""

    values: NDArray[np.floating] | None  # finite; larger is stronger
    kept: NDArray[np.bool_]
    choices: dict[str, Any]
    column: str = ""
    scale: WeightScale = "plain"

    def edges(self, rows: EdgeList) -> EdgeList:
        """Of an unweighted edge for each row, those that are kept, with their weights."""
        kept = slice(None) if self.kept.all() else self.kept
        weights = None if self.values is None else self.values[kept]
        choices = rows.choices | self.choices
        rows = replace(rows, weight_column=self.column, weight_scale=self.scale)
        return replace(rows, a=rows.a[kept], b=rows.b[kept], weights=weights, choices=choices)


def read_weights(table: RawTable, options: EdgeOptions, ends: Sequence[str]) -> Weights:
    """The weights in the columns other than `ends`, as the options or else the headings say."""
    names = [name for name in table.names[:NAMED_COLUMNS] if name not in ends]
    kept, choices = _significant_rows(table, options, names)
    for name in headings.ranked(names, [_VERDICT]):
        if name != options.weight and (said := _yes_or_no(table, name)) is not None:
            if rejected := int((kept & ~said).sum()):
                table.note(f"rows that column {name} rejects, left out: {rejected:,}.")
            kept &= said
            names.remove(name)
    if options.weight is None:
        names = names if table.has_header else _without_ids(table, names, ends)
        column = _weight_column(table, names, tested=bool(_tests(names)))
    else:
        column = options.weight and table.find(options.weight)
    if not column:
        return Weights(None, kept, choices)
    values = _numbers(table, column)
    stronger = options.stronger or _direction(table, column, values)
    scale: WeightScale = "absolute" if stronger == "absolute" else "plain"
    if stronger == "smaller":
        scale = "negated" if (values < 0).any() else "minus_log10"
        values = -values if scale == "negated" else -np.log10(np.maximum(values, _SMALLEST))
    values = _strengths(table, column, values, stronger, kept)
    choices |= {"weight": column, "stronger": stronger}
    return Weights(values, kept, choices, "" if is_unnamed(column) else column, scale)


def _significant_rows(
    table: RawTable, options: EdgeOptions, names: list[str]
) -> tuple[NDArray[np.bool_], dict[str, Any]]:
    """The rows within the cut-off, by the adjusted p-value if there is one. A blank passes."""
    if options.p_value is None:
        tests = [name for name in _tests(names) if _has_numbers(table, name)]
        tests.sort(key=lambda name: not headings.says(name, _ADJUSTED))
    else:
        tests = [table.find(options.p_value)] if options.p_value else []
    most = MAX_P if options.max_p is None else options.max_p
    if not tests or most == 1:
        return np.ones(len(table), bool), {}
    p_values = _p_values(table, tests[0], options)
    if p_values is None:
        return np.ones(len(table), bool), {}
    kept = ~(p_values > most * (1 + 1e-6))  # 0.05 in single precision is just above 0.05
    if not kept.any():
        raise InputError(
            f"{table.origin}: every row has {tests[0]} above {most:g}, so none is an edge. "
            "To use them anyway, set max_p = 1 in a manifest."
        )
    if not kept.all():
        table.note(
            f"rows with {tests[0]} above {most:g}, left out: {(~kept).sum():,} of {len(kept):,}. "
            "The manifest's max_p sets this cut-off."
        )
    return kept, {"p_value": tests[0], "max_p": most}


def _tests(names: list[str]) -> list[str]:
    """The columns of p-values. A posterior error probability has no customary cut-off."""
    return [n for n in names if headings.says(n, headings.P_VALUE) and headings.key(n) != "pep"]


def _p_values(table: RawTable, name: str, options: EdgeOptions) -> NDArray[np.floating] | None:
    """A column as plain p-values. None if the user has said that it is something else."""
    values = table.numbers(name).values
    if headings.says(name, headings.LOGARITHM):
        return 10.0 ** -np.abs(values)
    values = values / 100 if "%" in name else values
    if not (outside := (values < 0) | (values > 1)).any():
        return values
    if options.stronger and options.p_value is None:
        return None
    row = int(outside.argmax())
    raise InputError(
        f"{table.origin}, {table.locate(row)}: {values[row]:g} in column {name} is no p-value. "
        f'If these are logarithms, put "log" in the heading; or, {_SET_STRONGER} '
        'To keep every row, set p_value = "".'
    )


def _has_numbers(table: RawTable, name: str) -> bool:
    return table.holds_numbers(name) and table.cells[name].null_count < len(table)


def _yes_or_no(table: RawTable, name: str) -> NDArray[np.bool_] | None:
    """Where a column says yes, if it says so somewhere and holds nothing but yes and no."""
    texts, codes = distinct(table.cells[name])
    yes, no = (matches(plain(texts), each) for each in (_YES, _NO))
    return yes[codes] if yes.any() and (yes | no).all() else None


def _without_ids(table: RawTable, names: list[str], ends: Sequence[str]) -> list[str]:
    """With no header, whole numbers may be ids, unless they follow straight after the genes."""
    numeric = [name for name in names if _has_numbers(table, name)]
    if not numeric or table.names[table.names.index(numeric[0]) - 1] == ends[-1]:
        return names
    small = [name for name in numeric if np.nanmin(table.numbers(name).values) < _PUBMED_IDS]
    return [*filter(table.has_fractions, numeric)] or small


def _weight_column(table: RawTable, names: list[str], *, tested: bool) -> str:
    names = [name for name in names if not headings.means(name, headings.NO_WEIGHT)]
    named = headings.weights(names)
    if tested:  # A test goes with an effect size, whatever other scores the file has.
        effects = [n for n in named if not headings.says(n, headings.P_VALUE)]
        named = [*headings.ranked(effects, [headings.WEIGHT[0], headings.EFFECT]), *named]
    usable = [name for name in dict.fromkeys(named + names) if _has_numbers(table, name)]
    if named and named[0] not in usable:
        table.note(f"column {named[0]} holds no numbers, so it is not the weight.")
    if not usable:
        return names[0] if len(names) == 1 and _yes_or_no(table, names[0]) is not None else ""
    if usable[0] in named or is_unnamed(usable[0]):
        if len(usable) > 1:
            table.note(f"the weight is column {usable[0]}, not {', '.join(usable[1:4])}.")
    elif len(usable) > 1:
        table.note(
            f"edges are unweighted, as no heading ({', '.join(usable[:4])}) names a weight. "
            "To use one, call it weight, or set weight in a manifest."
        )
        return ""
    else:
        table.note(f"column {usable[0]} is taken as the weight, and larger as stronger.")
    return usable[0]


def _numbers(table: RawTable, column: str) -> NDArray[np.floating]:
    numbers = table.numbers(column)
    if numbers.is_numeric:
        table.note_text_cells({column: numbers.text_rows}, "missing weights")
        return numbers.values
    if (said := _yes_or_no(table, column)) is None:
        raise InputError(
            f"{table.origin}: column {column} holds text, not weights. Set weight in a manifest."
        )
    return said.astype(np.float64)


def _direction(table: RawTable, column: str, values: NDArray[np.floating]) -> str:
    """Whether larger or smaller weights are stronger, refusing where that cannot be told."""
    if headings.says(column, f"{headings.P_VALUE}|{headings.DISTANCE}"):
        larger = bool(re.search(_NEGATED, column))
        if headings.says(column, headings.LOGARITHM) and headings.says(
            column, f"{headings.P_VALUE}|{headings.E_VALUE}"
        ):
            # People often leave the minus sign out of the heading, but the values show it.
            larger = bool((values > 0).sum() > (values < 0).sum())
        if not larger:
            table.note(f"in column {column}, smaller is taken as stronger.")
            return "smaller"
    positive = values[values > 0]
    if not len(positive) and (values < 0).any():
        raise InputError(
            f"{table.origin}, {table.locate(int((values < 0).argmax()))}: no weight in column "
            f'{column} is above zero. In a manifest, set stronger = "smaller" or "signed".'
        )
    if len(positive) and _look_like_p_values(values, positive, bool(headings.weights([column]))):
        raise InputError(
            f"{table.origin}, {table.locate(int(np.nanargmin(values)))}: column {column} looks "
            f"like p-values or e-values ({positive.min():.2g}), where smaller is stronger. "
            f"Call the column p_value or e_value; or, {_SET_STRONGER}"
        )
    return "larger"


def _look_like_p_values(values: np.ndarray, positive: np.ndarray, is_called_weight: bool) -> bool:
    """Scores and correlations do not crowd near zero over many powers of ten."""
    spread = 1e4 * positive.min() < positive.max()
    crowded = spread and 2 * (positive < 0.01).sum() > len(positive)
    if is_called_weight:
        return bool(crowded and positive.max() <= 1)
    tiny = spread and 5 * (positive < 1e-5).sum() > len(positive)
    return bool(crowded or tiny or (positive.max() <= MAX_P and not (values < 0).any()))


def _strengths(
    table: RawTable, column: str, values: np.ndarray, stronger: str, kept: NDArray[np.bool_]
) -> NDArray[np.floating]:
    """Finite weights of which the larger is stronger. Rows that are no edges leave `kept`."""
    if stronger not in ("smaller", "signed"):
        values = np.abs(values) if stronger == "absolute" else values
        if zeros := int((kept & (values == 0)).sum()):
            table.note(f"rows of weight zero, left out: {zeros:,}.")
        if negatives := int((kept & (values < 0)).sum()):
            table.note(
                f"rows of negative weight, left out: {negatives:,}. "
                'To keep them, set stronger = "absolute" or "signed" in a manifest.'
            )
        is_ratio = headings.means(column, _FOLD_CHANGE) and "log" not in column.lower()
        kept &= ~(values <= 0)
        if is_ratio and not (values < 0).any() and (depleted := kept & (values <= 1)).any():
            table.note(f"rows with {column} of 1 or less, left out: {depleted.sum():,}.")
            kept &= ~depleted
    finite = np.isfinite(values)
    if not finite.all():
        known = values[finite & kept]
        low, high = (known.min(), known.max()) if len(known) else (1.0, 1.0)
        if count := int((~finite & kept).sum()):
            table.note(
                f"missing or infinite weights: {count:,}. "
                "A missing one counts as the layer's weakest, an infinite one as its strongest."
            )
        values = np.nan_to_num(values, nan=low, posinf=high, neginf=low)
    return values
