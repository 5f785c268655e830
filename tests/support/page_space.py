"""A small space with something for every part of the page, and with awkward names throughout."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

import gpu_starplast as gs
from gpu_starplast.dataset.genes import Genes
from tests.support.awkward_names import ALIAS, CITATION, DESCRIPTIONS, MARKUP, MATHS, SYMBOLS
from tests.support.organisms import build, make_layer, with_experiment, with_layers, with_sets

GENES = 400
IDS = [f"TGME49_{200000 + 10 * gene}" for gene in range(GENES)]
HUB, LONELY = IDS[7], "Z #&=%"


@cache
def page_space():
    """The texts repeat, so every neighbourhood has some. The last gene has no data."""
    data, random = gs.planted_organism(genes=GENES, columns=72), np.random.default_rng(0)
    families = data.genes.table["description"].to_numpy()
    members = {name: np.flatnonzero(families == name) for name in sorted(set(families))}
    # A curated set lacks some of its family, and a wider one repeats it.
    sets = {f"{name} <i>": genes[2:] for name, genes in members.items()}
    sets |= {f"{name}, wider": genes[1:] for name, genes in list(members.items())[::2]}
    related = [pair for genes in members.values() for pair in combinations(genes, 2)]
    preys = [(7, prey) for prey in range(100, 130)]
    rare = random.random((2, GENES)) < 0.2
    data = with_experiment(data, "domains", {"has_domain": rare[0] * 1.0, "tm": rare[1] * 3.0})
    data = with_layers(
        with_sets(data, "Families", sets),
        make_layer("domain", related[::5], kind="annotation"),
        make_layer("papers", related[::3], 1 + np.arange(len(related[::3])), kind="literature"),
        make_layer("pulldown", preys, 2 + np.arange(len(preys))),
    )
    table = data.genes.table.assign(
        id=IDS,
        symbol=np.resize([*SYMBOLS, "", ""], GENES).tolist(),
        description=np.resize([*DESCRIPTIONS, "ribosomal protein", "histone"], GENES).tolist(),
    )
    table.loc[7, ["symbol", "description"]] = "HUB1", "lonely tyrosine phosphatase"
    table.loc[8, "symbol"], table.loc[9, "symbol"] = "HUB10", "AP2XII1"
    table.loc[14, "description"] = "myosin light chain MLC1"
    table.loc[GENES] = LONELY, "", "", table["group"].max() + 1
    names = [ALIAS, *(f"former{gene}" for gene in range(GENES))]
    aliases = pd.DataFrame({"alias": names, "gene": np.r_[7, :GENES].astype(np.int32)})
    return build(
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
        )
    )
