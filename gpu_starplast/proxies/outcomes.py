"""The outcomes that a user supplies: a row for each collection, a column for each outcome."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from gpu_starplast.errors import InputError
from gpu_starplast.inputs.cells import as_text, tidy
from gpu_starplast.inputs.tables import read_table


def read_outcomes(
    source: str | Path | pd.DataFrame | Mapping[str, Mapping[str, float]], names: list[str]
) -> pd.DataFrame:
    """Numbers by collection in `names` and by outcome, NaN where there is none."""
    if isinstance(source, str | Path):
        where, table = str(source), read_table(Path(source)).to_pandas()
    else:
        where, table = "outcomes", pd.DataFrame(source)
        if not pd.api.types.is_integer_dtype(table.index):
            table = table.reset_index(allow_duplicates=True)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{where} has two columns called {twice!r}. Rename one.")
    texts = {str(key): tidy(as_text(table[key]).cast("large_string")).to_pandas() for key in table}

    # Letter case matters only where it tells two collections apart.
    spellings = {name.casefold(): name for name in names} | {name: name for name in names}
    matches = {
        key: each.map(spellings).fillna(each.str.casefold().map(spellings))
        for key, each in texts.items()
    }
    key = max(matches, key=lambda key: matches[key].count(), default=None)
    if key is None or not matches[key].count():
        raise InputError(
            f"{where} has no column that names the collections ({', '.join(names[:8])}). "
            "It needs a header, a `dataset` column and a column for each outcome."
        )
    rows = matches[key].dropna()
    if rows.duplicated().any():
        raise InputError(f"{where} has two rows for {rows[rows.duplicated()].iloc[0]}. Keep one.")

    outcomes = {}
    for outcome, cells in texts.items():
        numbers = pd.to_numeric(cells, errors="coerce").astype(float)
        if outcome == key or not cells.str.contains(r"^\W*\d", na=False).any():
            continue  # remarks
        wrong = (cells.notna() & ~np.isfinite(numbers))[rows.index]
        if wrong.any():
            at = wrong.idxmax()
            raise InputError(
                f"{where}: {outcome} of {rows[at]} is {cells[at]!r}, which is not a plain number."
            )
        outcomes[outcome] = numbers[rows.index].set_axis(rows.to_numpy())
    if not outcomes:
        raise InputError(f"{where} has no column of numbers beside {key!r}. Add one per outcome.")
    return pd.DataFrame(outcomes)
