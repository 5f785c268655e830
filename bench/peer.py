"""The peer, starplast 0.45.0. This runs in its own environment, where our package is absent."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from starplast import graphspace
from starplast.strategies import Context

from bench.processes import Figures, first_and_warm

SHIPPED = {"toxoplasma": "Tg", "plasmodium": "Pf"}


def describe() -> Figures:
    return {name: version(name) for name in ("starplast", "numpy", "pandas", "scikit-learn")}


def build(dataset: str, repeats: int) -> Figures:
    return first_and_warm(lambda: graphspace.space(_context(dataset)), repeats)


def selftest(dataset: str, layer: str, rewirings: int, repeats: int) -> Figures:
    def work() -> None:
        graphspace.hidden_edge_test(_context(dataset), "bench", layer=layer, n_null=rewirings)

    return first_and_warm(work, repeats)


def script(dataset: str) -> Figures:
    """What our `build` command shows. Ours also saves the space."""
    space = graphspace.space(_context(dataset))
    print(space.summary(), space.gaps(10))
    return {}


def answer(dataset: str, folder: str, layer: str | None, label: str | None) -> Figures:
    """Score the pairs of `quality.Question`, and leave their probabilities beside it."""
    context, asked = _context(dataset), np.load(Path(folder, "question.npz"))
    rows = np.array([context.index[gene.upper()] for gene in asked["ids"]])
    if layer:
        graph, hidden = dict(context.graph), rows[asked["genes"]]
        kept = ~(np.isin(graph[f"{layer}__a"], hidden) | np.isin(graph[f"{layer}__b"], hidden))
        graph |= {key: graph[key][kept] for key in graph if key.startswith(f"{layer}__")}
        context = Context(context.nodes, graph=graph, organism=context.organism)
    space = graphspace.space(context, exclude=label)
    # The steps of its `edge_strength`, which takes only one pair at a time.
    mean, scale = space._scale
    features = space.ev.features(np.sort(rows[asked["pairs"]], axis=1))
    np.save(Path(folder, "answer.npy"), space._probability((features - mean) / scale))
    return {}


def _context(dataset: str) -> Context:
    """Its own copy of an organism, or a folder from `datasets.write_dataset`."""
    if dataset in SHIPPED:
        return Context.shipped(SHIPPED[dataset])
    genes, graph = pd.read_parquet(Path(dataset, "genes.parquet")), {}
    ids = pd.Index(genes["gene_id"])
    for path in Path(dataset, "layers").iterdir():
        edges = pd.read_parquet(path)
        graph |= {f"{path.stem}__{end}": ids.get_indexer(edges[f"gene_{end}"]) for end in "ab"}
        graph[f"{path.stem}__w"] = edges["weight"].to_numpy()
    return Context(genes, graph=graph)
