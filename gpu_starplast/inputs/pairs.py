"""Files of gene pairs to score, and lists of genes."""

from pathlib import Path

import pandas as pd

from gpu_starplast.inputs.cells import as_text
from gpu_starplast.inputs.tables import read_table


def read_pairs(path: str | Path) -> pd.DataFrame:
    """`gene_a, gene_b` for every row of a file, in its order."""
    cells = read_table(Path(path))
    names = ["gene_a", "gene_b"]
    columns = names if set(names) <= set(cells.column_names) else [0, 1]
    return pd.DataFrame(
        {n: as_text(cells[c]).to_pandas() for n, c in zip(names, columns, strict=True)}
    )


def read_gene_list(path: str | Path) -> list[str]:
    """The gene names in a file, in its order."""
    return Path(path).read_text(encoding="utf-8-sig").split()
