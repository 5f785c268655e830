"""Where a gene stands out in the measurements."""

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.storage.contents import Contents

# A value stands out in this share of a column's genes at either end.
TAIL = 0.03
# Being the first of a few genes says little.
FEWEST_GENES = 50


def outliers(contents: Contents, genes: Array) -> pd.DataFrame:
    """For each gene, the most extreme column of each experiment in which it is in a tail.

    Genes stand in the order given, and each gene's most extreme experiments come first.
    """
    table = contents.evidence.table
    counts = np.maximum(table.counts, 1)
    # Tied genes share a rank, so a value that many genes have is in no tail.
    percentiles = table.ranks[genes] + (0.5 - 0.5 / counts)
    tails = np.minimum(percentiles, 1 - percentiles)
    rows, columns = np.nonzero(table.measured[genes] & (tails <= TAIL) & (counts >= FEWEST_GENES))
    order = np.lexsort((tails[rows, columns].round(6), rows))
    rows, columns = rows[order], columns[order]
    experiments = pd.Series(table.experiments, dtype=str)
    found = pd.DataFrame(
        {
            "gene": contents.genes.table["id"].array.take(genes[rows]),
            "experiment": experiments.array.take(columns),
            "title": experiments.map(contents.title).astype(str).array.take(columns),
            "column": pd.array(table.columns, dtype=str).take(columns),
            "side": pd.array(np.where(percentiles[rows, columns] > 0.5, "high", "low"), dtype=str),
            "value": np.nan if table.raw is None else table.raw[columns, genes[rows]],
            "percentile": 100 * percentiles[rows, columns],
            "measured_genes": counts[columns],
        }
    )
    by_experiment = found.groupby(["gene", "experiment"], sort=False)
    found["columns_in_tail"] = by_experiment["column"].transform("size")
    found["columns"] = found["experiment"].map(experiments.value_counts()).astype(int)
    return found[by_experiment.cumcount() == 0].reset_index(drop=True)
