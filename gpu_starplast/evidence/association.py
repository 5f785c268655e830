"""Which columns and layers say the same as a label."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cpu_fallback.threads import thread_map
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.numerics.ranks import average_ranks

# At this strength a column is a stand-in for the label, not evidence about it.
ASSOCIATED = 0.8
# On fewer genes or edges than this, a strong association comes by chance.
MIN_OVERLAP = 10
# No experiment keeps this close to a label's classes; a layer made from the label does.
PURE = 0.98
MIN_PURE_EDGES = 100
# A column that a label was cut from gives 1. Honest ones come close: expression sets ribosomal
# proteins apart at 0.989.
SEPARATING = 0.995
# A screen whose genes were picked by their class gives 0.6 or more (Cramér's V of being measured).
# Proteomics, which only sees some classes better, gives up to 0.4.
PICKED_BY_CLASS = 0.5
# Such a screen reaches the unlabelled genes far less often than this, relative to the labelled.
UNLABELLED_REACH = 0.5

Values = NDArray[np.float64]
Codes = NDArray[np.int64]


def associated_columns(data: Dataset, label: str) -> dict[str, float]:
    """Other columns at `ASSOCIATED` or more: Spearman, Cramér's V or correlation ratio, by type."""
    columns: dict[str, NDArray] = {name: _codes(column) for name, column in data.labels.items()}
    columns |= _measurements(data)
    strengths = thread_map(partial(association, columns.pop(label)), columns.values())
    return {name: each for name, each in zip(columns, strengths, strict=True) if each >= ASSOCIATED}


def giveaway_columns(data: Dataset, label: str) -> dict[str, str]:
    """Measurements that give a class away although their association is low, with the reason."""
    columns = {name: values for name, values in _measurements(data).items() if name != label}
    reasons = thread_map(partial(_giveaway, classes=_classes(data, label)), columns.values())
    return {name: reason for name, reason in zip(columns, reasons, strict=True) if reason}


def layers_restating(data: Dataset, label: str) -> list[str]:
    """Layers whose edges between labelled genes all but always stay within one class."""
    codes = _classes(data, label)
    shares = np.bincount(codes[codes >= 0]) / max((codes >= 0).sum(), 1)
    chance, restating = shares @ shares, []
    for name, layer in data.layers.items():
        a, b = codes[layer.a], codes[layer.b]
        same = (a == b)[(a >= 0) & (b >= 0)]
        if len(same) >= MIN_PURE_EDGES and same.mean() - chance > PURE * (1 - chance):
            restating.append(name)
    return restating


def association(first: NDArray, second: NDArray) -> float:
    """From 0 to 1. Floats are measurements (NaN missing); integers are classes (-1 missing)."""
    both = _known(first) & _known(second)
    first, second = sorted((first[both], second[both]), key=lambda column: column.dtype.kind)
    if len(first) < MIN_OVERLAP or np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    if second.dtype.kind == "f":
        return abs(float(np.corrcoef(average_ranks(np, np.stack([first, second])))[0, 1]))
    classes = np.unique(second, return_inverse=True)[1]
    if first.dtype.kind == "f":
        ranks = average_ranks(np, first[None])[0]
        return max(_correlation_ratio(first, classes), _correlation_ratio(ranks, classes))
    return _cramers_v(np.unique(first, return_inverse=True)[1], classes)


def best_split(values: Values, classes: Codes) -> float:
    """The highest AUROC of the classes of high mean rank against the others, over every cut."""
    sizes = np.bincount(classes)
    sums = np.bincount(classes, average_ranks(np, values[None])[0])
    order = np.argsort(-sums / np.maximum(sizes, 1), kind="stable")
    above, ranks_above = np.cumsum(sizes[order]), np.cumsum(sums[order])
    below = len(values) - above
    wins, enough = ranks_above - above * (above + 1) / 2, np.minimum(above, below) >= MIN_OVERLAP
    return float((wins[enough] / (above * below)[enough]).max(initial=0))


def _giveaway(values: Values, classes: Codes) -> str:
    labelled, measured = classes >= 0, _known(values)
    # Classes of a gene or two can be put in any column's order, so they prove nothing.
    judged = np.flatnonzero(measured & labelled)
    judged = judged[np.bincount(classes[judged])[classes[judged]] >= MIN_OVERLAP]
    # Even the column that a rare class was cut from has a low association with it.
    if best_split(values[judged], classes[judged]) >= SEPARATING:
        return "its values split the classes"
    # Its gaps would name the class of a held-out gene, and mislead for every unlabelled one.
    if (
        0 < labelled.sum() < len(labelled)
        and measured[~labelled].mean() < UNLABELLED_REACH * measured[labelled].mean()
        and association(classes, measured.astype(np.int64)) >= PICKED_BY_CLASS
    ):
        return "it was measured mainly for some known classes"
    return ""


def _measurements(data: Dataset) -> dict[str, Values]:
    by_column = np.ascontiguousarray(data.measurements.to_numpy().T, dtype=float)
    return dict(zip(data.measurements, by_column, strict=True))


def _classes(data: Dataset, label: str) -> Codes:
    return _codes((data.labels if label in data.labels else data.measurements)[label])


def _correlation_ratio(values: Values, classes: Codes) -> float:
    """Corrected for the number of classes, or a class per gene would explain every column."""
    sizes = np.bincount(classes)
    if len(sizes) == len(values):
        return 0.0
    residuals = values - (np.bincount(classes, values) / sizes)[classes]
    within = residuals @ residuals / (len(values) - len(sizes))
    return float(np.sqrt(max(1 - within / values.var(ddof=1), 0)))


def _cramers_v(first: Codes, second: Codes) -> float:
    """With Bergsma's correction for the number of classes."""
    genes, rows, columns = len(first), np.bincount(first), np.bincount(second)
    cells, counts = np.unique(first * len(columns) + second, return_counts=True)
    phi = (counts**2 / (rows[cells // len(columns)] * columns[cells % len(columns)])).sum() - 1
    phi -= (len(rows) - 1) * (len(columns) - 1) / (genes - 1)
    room = min(free - free**2 / (genes - 1) for free in (len(rows) - 1, len(columns) - 1))
    return float(np.sqrt(max(phi, 0) / room)) if room > 0 else 0.0


def _codes(column: pd.Series) -> Codes:
    return pd.factorize(column)[0].astype(np.int64)


def _known(column: NDArray) -> NDArray[np.bool_]:
    return np.isfinite(column) if column.dtype.kind == "f" else column >= 0
