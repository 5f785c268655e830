"""How true the answers are: against curated sets, later experiments and known complexes.

python -m bench.curated FOLDER [--peer PYTHON]
"""

import argparse
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

import gpu_starplast as gs
from bench.datasets import named_pairs
from bench.quality import Contestant, Question
from bench.standards import SHIPPED, Task, adjacency, measured_union, tasks

# Of the baselines: the fewest columns that give a correlation, and a random walk's length.
WIDE, STEPS, KEPT = 8, 6, 0.8
# Each network of 2015, and its later releases.
RELEASES = {"bioplex_2015": ("bioplex_293t", "bioplex_hct116"), "rolland": ("huri",)}
TOP = 500


def curated_sets(folder: Path, seed: int, peer: str | None) -> pd.DataFrame:
    """A row for each standard and contestant. Each baseline figure is the best of several."""
    rows = {}
    for task in tasks(folder, seed):
        rows[task.name, "default"] = task.figures(_scores(_space(task.data), task.genes))
        rows[task.name, "baseline"] = pd.DataFrame(map(task.figures, _baselines(task))).max()
        if peer and task.organism in SHIPPED:
            answer = Contestant("peer", "numpy", peer).answer(
                Question(task.data, task.genes), task.organism
            )
            rows[task.name, "starplast"] = task.figures(_square(answer, len(task.genes)))
    return pd.DataFrame({key: dict(row) for key, row in rows.items()}).T


def later_experiments(folder: Path) -> pd.DataFrame:
    """Of a layer's `TOP` first gaps, the share that a later release of it records."""
    earlier, now = (
        gs.load_dataset(folder / "human" / name) for name in ("earlier.toml", "dataset.toml")
    )
    assert earlier.genes.table["id"].equals(now.genes.table["id"])
    space, rows = _space(earlier), {}
    for layer, releases in RELEASES.items():
        before, after = adjacency(earlier, layer), sum(adjacency(now, name) for name in releases)
        genes = np.flatnonzero((before.sum(axis=1) > 0) & (after.sum(axis=1) > 0))
        open_pairs = np.triu(before[genes][:, genes].toarray() == 0, 1)
        found = after[genes][:, genes].toarray()[open_pairs] > 0
        answers = {
            "--layer": _scores(space, genes, layer),
            "three-step paths": (before[genes] @ _normalised(before) @ before[:, genes]).toarray(),
        }
        rows[layer] = {
            k: found[np.argsort(-each[open_pairs])[:TOP]].mean() for k, each in answers.items()
        }
    return pd.DataFrame(rows).T


def yeast_complexes(folder: Path) -> dict[str, float]:
    """BIONIC's test: each IntAct complex of three or more, against the module most like it."""
    members = _space(gs.load_dataset(folder)).modules().members
    modules = members.groupby("module")["gene"].agg(set)
    listed = json.loads((folder / "standards" / "yeast-IntAct-complex-modules.json").read_text())
    complexes = [set(genes) for genes in listed.values() if len(genes) > 2]
    best = np.array([max(len(c & m) / len(c | m) for m in modules) for c in complexes])
    return {"complexes": len(best), "overlap": best.mean(), "recovered": int((best >= 0.5).sum())}


@cache
def _space(data: gs.Dataset) -> gs.Space:
    return gs.build(data, backend="numpy")


def _scores(space: gs.Space, genes: np.ndarray, layer: str | None = None) -> np.ndarray:
    pairs = named_pairs(space.genes.table["id"], *genes[np.array(np.triu_indices(len(genes), 1))])
    probabilities = space.score(pairs, layer=layer)["probability"].to_numpy()
    return _square(-np.log(1 / probabilities - 1 + 1e-300), len(genes))


def _square(upper: np.ndarray, size: int) -> np.ndarray:
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size, 1)] = upper
    return matrix + matrix.T


def _baselines(task: Task) -> Iterator[np.ndarray]:
    """Pearson correlation within each wide experiment, and a random walk on the measured layers."""
    values = task.data.measurements.iloc[task.genes].astype(float)
    for experiment in task.data.experiments.values():
        columns = values[values.columns.intersection(experiment.columns)]
        if experiment.kind == "measured" and columns.shape[1] >= WIDE:
            rows = columns.sub(columns.mean(axis=1), axis=0).fillna(0).to_numpy()
            rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
            yield rows @ rows.T
    step = KEPT * _normalised(measured_union(task.data).power(2))
    reached, total = step[:, task.genes].toarray(), 0
    for _ in range(STEPS):
        reached, total = step @ reached, total + reached[task.genes]
    yield total


def _normalised(graph: csr_array) -> csr_array:
    scales = diags_array(np.maximum(graph.sum(axis=1), 1) ** -0.5)
    return csr_array(scales @ graph @ scales)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="Holds known/ and yeast/; see docs/quality.md.")
    parser.add_argument("--peer", help="A Python that has starplast 0.45.0.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    table = curated_sets(options.folder / "known", options.seed, options.peer)
    table = table.unstack()
    table.loc["geometric mean"] = np.exp(np.log(table).mean(skipna=False))
    print(table.round(3).to_string(), end="\n\n")
    print(later_experiments(options.folder / "known").round(3).to_string(), end="\n\n")
    print(yeast_complexes(options.folder / "yeast"))


if __name__ == "__main__":
    main()
