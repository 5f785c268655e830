"""Fit the default ranking's weights on curated sets, and test them with each organism left out.

python -m bench.fit_weights FOLDER
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

import gpu_starplast as gs
from bench.standards import Task, tasks
from gpu_starplast.evidence.terms.base import Fitted
from gpu_starplast.model.default_weights import WEIGHTS
from gpu_starplast.model.model import Model, Scorer

FEATURES = [(kind, k) for kind, weights in WEIGHTS.items() for k in range(len(weights))]
CURRENT = np.concatenate(list(WEIGHTS.values()))
# The best-scoring non-pairs decide the fit, so all of them are used, and few of the rest.
HARD_NON_PAIRS, LEAST_SHARE = 10_000, 0.01


def features(task: Task) -> np.ndarray:
    """A square matrix for each of `FEATURES`."""
    scorer, found = _scorer(task.data), []
    for kind, k in FEATURES:
        alone = Fitted(np.eye(len(WEIGHTS[kind]))[k], scorer.model.terms[kind.name].state)
        tiles = Scorer(Model(0.0, {kind.name: alone}), scorer.evidence).tiles(task.genes)
        found.append(tiles.exact_rows(np.arange(len(task.genes))).astype(np.float32))
    return np.stack(found)


def weighted_sample(task: Task, found: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, labels and weights. Each task weighs the same, and no large set dominates."""
    (a, b), partners = np.nonzero(np.triu(task.same)), task.same.sum(axis=1)
    of_pairs = np.sqrt(1 / partners[a] + 1 / partners[b])
    others = found[:, np.triu(task.judged & ~task.same)]
    shares = np.clip(
        HARD_NON_PAIRS / (1 + np.argsort(np.argsort(-CURRENT @ others))), LEAST_SHARE, 1
    )
    kept = np.random.default_rng(0).random(len(shares)) < shares
    weights = np.r_[of_pairs / of_pairs.sum(), 1 / shares[kept] / len(a)]
    return np.c_[found[:, a, b], others[:, kept]], np.arange(len(weights)) < len(a), weights


def fit(samples: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> np.ndarray:
    """Logistic regression with an intercept for each task."""
    design, labels, weights = (
        np.concatenate(parts, axis=-1) for parts in zip(*samples, strict=True)
    )
    owner = np.repeat(np.arange(len(samples)), [len(sample[1]) for sample in samples])

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = point[: len(design)] @ design + point[len(design) :][owner]
        errors = weights * (expit(logits) - labels)
        total = weights @ np.logaddexp(0, np.where(labels, -logits, logits))
        return total, np.r_[design @ errors, np.bincount(owner, errors)]

    return minimize(loss, np.r_[np.ones(len(design)), np.full(len(samples), -5.0)], jac=True).x[
        : len(design)
    ]


@cache
def _scorer(data: gs.Dataset) -> Scorer:
    return gs.build(data, search="candidates", knn=0, backend="numpy").scorer()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="Holds standards/ORGANISM-NAME.gmt and datasets.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    found = {task: features(task) for task in tasks(options.folder, options.seed)}
    samples = {task: weighted_sample(task, each) for task, each in found.items()}
    names = [f"{kind.name} {k + 1}" for kind, k in FEATURES]
    weights = {"all": fit(list(samples.values()))}
    for organism in dict.fromkeys(task.organism for task in found):
        weights[f"without {organism}"] = fit(
            [s for t, s in samples.items() if t.organism != organism]
        )
    print(pd.DataFrame(weights, index=names).T.round(2).to_string(), end="\n\n")
    rows = {
        (task.name, label): task.figures(np.tensordot(each, found[task], 1))
        for task in found
        for label, each in (("shipped", CURRENT), ("left out", weights[f"without {task.organism}"]))
    }
    table = pd.DataFrame(rows).T.unstack()
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
