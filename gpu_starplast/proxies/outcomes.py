"""The outcomes that a user supplies: a row for each collection, a column for each outcome."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from gpu_starplast.dataset.cells import as_text, tidy
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables.reading import read_table, typed_table
from gpu_starplast.io.tables.table import RawTable
from gpu_starplast.names import find_name

Outcomes: TypeAlias = str | Path | pd.DataFrame | Mapping[str, Mapping[str, float]]

SHAPE = "It needs a header, a `dataset` column and a column of numbers for each outcome."


def read_outcomes(source: Outcomes, names: list[str]) -> pd.DataFrame:
    """Numbers by collection in `names` and by outcome, NaN where there is none."""
    table = read_table(Path(source)) if isinstance(source, str | Path) else _as_table(source)
    key, rows = _find_collections(table, names)
    outcomes = {}
    for outcome in table.names:
        numbers = table.numbers(outcome)
        if outcome == key or np.isnan(numbers.values).all():
            continue  # a column without numbers holds remarks
        wrong = rows.index.intersection(
            [*numbers.text_rows, *np.isinf(numbers.values).nonzero()[0]]
        )
        if len(wrong):
            raise InputError(
                f"{table.origin}, {table.locate(wrong[0])}: {outcome} of {rows[wrong[0]]} is "
                f"{table.cells[outcome][wrong[0]].as_py()!r}. Give a number, or leave it empty."
            )
        outcomes[outcome] = numbers.values[rows.index]
    if not outcomes or not table.has_header:
        raise InputError(f"{table.origin} names no outcome. {SHAPE}")
    return pd.DataFrame(outcomes, index=rows.to_numpy())


def _as_table(source: pd.DataFrame | Mapping[str, Mapping[str, float]]) -> RawTable:
    frame = pd.DataFrame(source)
    if not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [as_text(column) for _, column in frame.items()]
    return typed_table(pa.table(columns, names=list(map(str, frame.columns))), "outcomes")


def _find_collections(table: RawTable, names: list[str]) -> tuple[str, pd.Series]:
    """The column that names most collections, and the collection of each such row."""
    found = {}
    for column in table.names:
        texts = tidy(as_text(table.cells[column])).fill_null("").to_pylist()
        named = [find_name(text, names) for text in texts]
        found[column] = pd.Series(named, dtype=object).dropna()
    key, rows = max(found.items(), key=lambda item: len(item[1]))
    if rows.empty:
        raise InputError(
            f"{table.origin} has no column that names the collections "
            f"({', '.join(names[:8])}). {SHAPE}"
        )
    if len(again := rows[rows.duplicated()]):
        raise InputError(f"{table.origin} has two rows for {again.iloc[0]}. Keep one.")
    return key, rows
