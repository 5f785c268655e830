"""A small space whose names are markup, mathematics, formulas and dates."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import gpu_starplast as gs
from gpu_starplast.dataset.genes import Genes

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> &amp; $name"
MATHS = r"$\frac{$ or $x^2$"
SYMBOLS = ["SEPT2", "=1+1", "$a_$", "<b>λ</b>", "-ve", "@x"]
DESCRIPTIONS = [MARKUP, MATHS, '=SUM(A1), "quoted"\nline two', "+1 bell\x07", "kinase " * 100]
CITATION = f"PMID 123; {MARKUP}"
ALIAS = "old-name-7"


@cache
def awkward_space():
    """The texts repeat, so every neighbourhood has some. The last gene has no data."""
    data = gs.planted_organism(genes=400, columns=72)
    count = len(data.genes)
    table = data.genes.table.assign(
        symbol=np.resize(SYMBOLS, count).tolist(),
        description=np.resize(DESCRIPTIONS, count).tolist(),
    )
    table.loc[7, ["symbol", "description"]] = "HUB1", "lonely tyrosine phosphatase"
    table.loc[8, "symbol"] = "HUB10"
    table.loc[count] = "Z #&=%", "", "", table["group"].max() + 1
    aliases = pd.DataFrame({"alias": [ALIAS], "gene": np.array([7], np.int32)})
    return gs.build(
        replace(
            data,
            name=MARKUP,
            genes=Genes(table.astype({"group": np.int32}), aliases),
            layers={n: replace(each, title=f"$_$ <i>{n}") for n, each in data.layers.items()},
            experiments={
                name: replace(each, title=f"{name} {MATHS}", source=CITATION)
                for name, each in data.experiments.items()
            },
            measurements=data.measurements.reindex(table.index),
            labels=data.labels.reindex(table.index),
        ),
        backend="numpy",
    )
