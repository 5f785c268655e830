"""From a file's gene rows to columns with one row for each gene of the dataset."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_classes, as_text, distinct, flags, tidy, without
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.io.formats.base.parsed import GeneRows, examples

# A quarter of the genes is held out, so a group near that size would be the whole test or none.
_LARGEST_GROUP_SHARE = 0.2
_ORDINARY_GROUP = 25  # genes; a family this size is no surprise even in a small dataset
_BLOCK = 1 << 18  # values put in gene order at a time, so that they stay in the processor's cache


def align(rows: GeneRows, genes: Genes, pool: Executor) -> GeneRows:
    """The rows in gene order. Repeated rows give their median, and the labels they agree on."""
    limits.VALUES.check(len(rows.columns) * len(genes), rows.origin)
    numbers = rows.match(genes) if rows.only_names else rows.resolve(genes)
    if (numbers < 0).all():
        rows.resolve(genes)  # refuses the file
    named = np.flatnonzero(numbers >= 0)
    counts = np.bincount(numbers[named], minlength=len(genes))
    row_of = np.zeros(len(genes), np.intp)
    row_of[numbers[named]] = named
    repeated, absent = named[counts[numbers[named]] > 1], np.flatnonzero(counts == 0)
    in_order = np.array_equal(numbers, np.arange(len(genes)))
    values = np.empty((len(rows.columns), len(genes)), rows.values[:0].dtype)
    step = max(1, _BLOCK // max(len(numbers), len(genes)))

    def fill(start: int) -> int:
        """Put a few columns in their place, and count their infinite values."""
        block, infinite = _finite(rows.values[start : start + step])
        target = values[start : start + step]
        if in_order:
            target[:] = block
        else:
            block.take(row_of, axis=1, out=target, mode="clip")  # other modes make a copy
            target[:, absent] = np.nan
        if len(repeated):
            medians = pd.DataFrame(block[:, repeated].T).groupby(numbers[repeated]).median()
            target[:, counts > 1] = medians.to_numpy().T
        return infinite

    filled = pool.map(fill, range(0, len(values), step))
    classified = pool.map(as_classes, rows.labels.values())
    if infinite := sum(filled):
        rows.note(f"infinite values, read as their column's extreme: {infinite:,}.")
    ids = as_text(genes.table["id"])
    if len(repeated) and not rows.only_names:
        how = " by their median" if rows.columns else ""
        rows.note(
            f"genes on several rows, merged{how}: {(counts > 1).sum():,} "
            f"({examples(ids.filter(counts > 1))})."
        )

    def per_gene(texts: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
        """Each gene's first text in sorted order, and where its rows disagree."""
        if not len(repeated):
            return without(texts.take(row_of), counts == 0), np.zeros(len(genes), bool)
        cells = pa.table({"gene": numbers[named], "text": texts.take(named)})
        ends = cells.group_by("gene").aggregate([("text", "min"), ("text", "max")])
        ends = ends.take(pc.index_in(np.arange(len(genes), dtype=np.int32), ends["gene"]))
        return as_text(ends["text_min"]), flags(pc.not_equal(ends["text_min"], ends["text_max"]))

    labels, disputes = {}, 0
    for name, (column, worded) in zip(rows.labels, classified, strict=True):
        classes, disputed = per_gene(column)
        labels[name], disputes = without(classes, disputed), disputes + int(disputed.sum())
        if name == rows.group:
            if worded:
                rows.note(f'genes whose {name} is a word for "none", and so no group: {worded:,}.')
            labels[name] = _without_large_groups(rows, labels[name])
    if disputes:
        rows.note(f"labels on which a gene's rows disagree, read as missing: {disputes:,}.")
    descriptions = None if rows.descriptions is None else per_gene(tidy(rows.descriptions))[0]
    return replace(
        rows, names=ids.filter(counts > 0), values=values, labels=labels, descriptions=descriptions
    )


def _finite(values: NDArray[np.floating]) -> tuple[NDArray[np.floating], int]:
    """Only ranks are used, so an infinite value is as good as its column's most extreme."""
    if count := int(np.count_nonzero(infinite := np.isinf(values))):
        finite = np.where(infinite, np.nan, values)
        low, high = (each.reduce(finite, axis=1, keepdims=True) for each in (np.fmin, np.fmax))
        values = np.clip(values, low, high)
    return values, count


def _without_large_groups(rows: GeneRows, groups: pa.Array) -> pa.Array:
    names, places = distinct(groups)
    sizes = np.bincount(places)
    large = sizes > max(_LARGEST_GROUP_SHARE * len(groups), _ORDINARY_GROUP)
    large &= flags(pc.not_equal(names, ""))
    if large.any():
        rows.note(
            f"groups with over a fifth of all genes, read as no group: "
            f"{examples(names.filter(large))} ({sizes[large].sum():,} genes)."
        )
    return without(groups, large[places])


def group_codes(groups: pa.Array | None, count: int) -> NDArray[np.int32]:
    """Group numbers in order of each group's first gene. A gene with no group is its own."""
    own = -1 - np.arange(count)
    if groups is not None:
        own = np.where(flags(groups.is_valid()), distinct(groups)[1], own)
    return pd.factorize(own)[0].astype(np.int32)
