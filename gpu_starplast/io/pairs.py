"""Files of gene pairs to score, and lists of genes."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from gpu_starplast.dataset.cells import as_text, distinct, matches, plain, tidy
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.ends import gene_columns, named_ends
from gpu_starplast.io.formats.base.first_row import judge_first_row
from gpu_starplast.io.formats.gene_table import id_column
from gpu_starplast.io.tables.reading import read_table


def read_pairs(path: str | Path) -> pd.DataFrame:
    """`gene_a, gene_b` as categories, for every row of a file and in its order."""
    table = read_table(Path(path))
    ends = named_ends(table) or gene_columns(table)
    table, pairs = judge_first_row(table, ends)[0], {}
    for end, column in zip(("gene_a", "gene_b"), ends, strict=True):
        texts, rows = distinct(table.cells[column])
        names, places = distinct(plain(texts))
        if (blank := matches(names, "^$")[places][rows]).any():
            where = table.locate(int(blank.argmax()))
            raise InputError(f"{table.origin}, {where}: column {column} has no gene.")
        pairs[end] = pd.Categorical.from_codes(places[rows], names.to_pylist())
    return pd.DataFrame(pairs)


def read_gene_list(path: str | Path) -> list[str]:
    """The genes of a list, or of a table's gene column, in the file's order."""
    table = read_table(Path(path))
    if not table.has_header and len(table) == 1:  # all on one line
        names = pa.concat_arrays([tidy(as_text(column)) for column in table.cells.columns])
    else:
        names = tidy(as_text(table.cells[id_column(table)]))
    if names.null_count == len(names):
        raise InputError(f"{table.origin} names no genes.")
    return names.drop_null().to_pylist()
