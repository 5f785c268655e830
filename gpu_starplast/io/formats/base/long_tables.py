"""Tables with a row for each gene and condition, as R's tidyverse writes them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text, distinct, tidy
from gpu_starplast.io.formats.base.parsed import GeneRows
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import unique_names

_KEY_COLUMNS = 20  # a long table is narrow, and a wide one need not be searched


def widened(rows: GeneRows, sample: str = "") -> GeneRows:
    """A long table with a column for each condition; any other table as it is.

    `sample` is the label that tells a gene's rows apart, where the format is known to be long.
    """
    keys = [sample] if sample else headings.ranked(list(rows.labels), headings.CONDITION)
    times = headings.ranked(rows.columns[:_KEY_COLUMNS], [headings.TIME])
    if not keys and not times:
        return rows
    names, genes = distinct(rows.names)
    values = pd.DataFrame(rows.values[:].T, columns=rows.columns)
    # A time that was measured, rather than set, differs from gene to gene.
    times = [time for time in times if values[time].nunique() * len(names) <= 2 * len(genes)]
    texts = {key: tidy(rows.labels[key]) for key in keys}
    texts |= {time: as_text(values.pop(time)) for time in times}
    if not texts or values.empty:
        return rows
    keys += times
    conditions = pa.table(texts).to_pandas().fillna("NA")
    # A few repeated genes do not make a column that describes each gene into a condition.
    if not sample and 2 * len(conditions.assign(_gene=genes).drop_duplicates()) < 3 * len(names):
        return rows
    by = [genes, *(conditions[key] for key in keys)]
    count = len(conditions.drop_duplicates()) * values.shape[1]
    limits.COLUMNS.check(count, rows.origin)
    limits.VALUES.check(count * len(names), rows.origin)
    medians = values.groupby(by).median()
    wide = medians.unstack(keys).sort_index(axis=1)
    merged = len(genes) - len(medians)
    repeats = f" Rows that repeat a gene and condition, merged by their median: {merged:,}."
    rows.note(f"read as {count:,} columns, by {' and '.join(keys)}.{repeats * bool(merged)}")
    # A gene's labels and other names come from its first row, where its rows agree on them.
    first = np.unique(genes, return_index=True)[1]
    labels = {
        name: column.take(first)
        for name, column in rows.labels.items()
        if np.array_equal(codes := distinct(column)[1], codes[first][genes])
    }
    if varying := [name for name in rows.labels if name not in (*labels, *keys)]:
        rows.note(f"labels that differ between a gene's rows, left out: {', '.join(varying)}.")
    return replace(
        rows,
        names=as_text(rows.names).take(first),
        symbols=rows.symbols and rows.symbols.take(first),
        descriptions=rows.descriptions and rows.descriptions.take(first),
        aliases=tuple(each.take(first) for each in rows.aliases),
        synonyms=rows.synonyms and rows.synonyms.take(first),
        columns=unique_names(" ".join(column) for column in wide.columns),
        values=wide.to_numpy(copy=True).T,
        labels=labels,
        group=rows.group if rows.group in labels else "",
    )
