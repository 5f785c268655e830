"""The files that the measurements read."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import gpu_starplast as gs
from bench.processes import Figures

PAIRS_TO_SCORE = 1_000_000
LAYER = "coexpression"


def write_planted(folder: str, shape: dict[str, int], seed: int) -> Figures:
    return write_dataset(gs.planted_organism(**shape, seed=seed), Path(folder))


def write_dataset(data: gs.Dataset, folder: Path) -> Figures:
    """Write a manifest and its Parquet files, and give the shape that they really have."""
    (folder / "layers").mkdir(parents=True)
    ids, groups = data.genes.table["id"], data.genes.table["group"]
    genes = pd.DataFrame({"gene_id": ids, "orthogroup": "OG" + groups.astype(str)})
    pd.concat([genes, data.labels, data.measurements], axis=1).to_parquet(folder / "genes.parquet")
    lines = ['[genes]\npath = "genes.parquet"\nid = "gene_id"\ngroup = "orthogroup"']
    degrees = np.zeros(len(ids), int)
    for name, layer in data.layers.items():
        edges = named_pairs(ids, layer.a, layer.b).assign(weight=layer.weights)
        edges.to_parquet(folder / "layers" / f"{name}.parquet")
        lines.append(f'[layers."{name}"]\npath = "layers/{name}.parquet"\nkind = "{layer.kind}"')
        degrees += np.bincount(np.r_[layer.a, layer.b], minlength=len(ids))
    for name, experiment in data.experiments.items():
        lines.append(f'[experiments."{name}"]\ncolumns = {json.dumps(experiment.columns)}')
    (folder / "dataset.toml").write_text("\n".join(lines))
    return {
        "genes": len(ids),
        "columns": data.measurements.shape[1],
        "edges": int(degrees.sum() // 2),
        "median_degree": np.median(degrees),
        "largest_degree": int(degrees.max()),
    }


def usual_layer(dataset: str) -> Figures:
    """A measured layer to hide: coexpression, or else the first."""
    layers = [n for n, each in gs.load_dataset(dataset).layers.items() if each.kind == "measured"]
    return {"layer": LAYER if LAYER in layers else layers[0]}


def write_questions(space: str, pairs: str, seed: int) -> Figures:
    """Write pairs to score. Choose a label if there is one, and some genes to ask about."""
    contents, rng = gs.load_space(space).contents, np.random.default_rng(seed)
    ids = contents.genes.table["id"]
    a = rng.integers(len(ids), size=PAIRS_TO_SCORE)
    named_pairs(ids, a, (a + rng.integers(1, len(ids), len(a))) % len(ids)).to_parquet(pairs)
    labels = [name for name, column in contents.labels.items() if 2 < column.nunique() < 50]
    usable = contents.evidence.known & contents.labels[labels[:1]].notna().all(axis=1)
    genes = ids[usable].sample(10, random_state=rng).tolist()
    return {
        "genes": genes,
        "label": labels[0] if labels else None,
        "word": genes[0][:-2] or genes[0],
    }


def named_pairs(ids: pd.Series, a: np.ndarray, b: np.ndarray) -> pd.DataFrame:
    ends = {"gene_a": a, "gene_b": b}
    return pd.DataFrame({end: ids.array.take(genes) for end, genes in ends.items()})
