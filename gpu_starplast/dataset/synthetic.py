"""Synthetic organisms whose truth is known: planted, null, and preferential attachment."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpu_starplast.dataset.dataset import Dataset, Experiment, Kind, Layer
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.pairs import Pairs

Integers = NDArray[np.int64]

MIN_GENES = 50
MISSING = 0.08
COLUMNS_PER_EXPERIMENT = 6
# The share of each measured layer's edges that are false.
NOISE = 0.1


def planted_organism(
    *, genes: int = 500, columns: int = 36, edges_per_gene: float = 12.0, seed: int = 0
) -> Dataset:
    """Hidden compartments, phases and families drive both the measurements and the layers.

    A tenth of the genes are paralogs in pairs. Some genes draw many more edges than others.

    Parameters
    ----------
    genes
        How many there are.
    columns
        Columns of measurements.
    edges_per_gene
        Scales the size of the layers.
    seed
        Decides every random draw.
    """
    if genes < MIN_GENES:
        raise InputError(f"A synthetic organism needs at least {MIN_GENES} genes, not {genes}.")
    rng = np.random.default_rng(seed)
    groups = np.arange(genes)
    groups[1 : genes // 10 : 2] -= 1
    groups = np.unique(rng.permutation(groups), return_inverse=True)[1]
    family = rng.integers(genes // 12, size=genes)[groups]
    # A family leans to one compartment and one phase, as a complex does.
    compartment, phase = (
        np.where(rng.random(genes) < 0.8, usual[family], rng.integers(classes, size=genes))
        for classes in (6, 5)
        for usual in [rng.integers(classes, size=genes)]
    )
    causes = {"expression": phase, "localisation": compartment, "fitness": family}

    values, experiments = {}, {}
    for number, start in enumerate(range(0, columns, COLUMNS_PER_EXPERIMENT)):
        theme, cause = list(causes.items())[number % len(causes)]
        name = f"{theme}_{number // len(causes) + 1}"
        listed = [f"{name}_{k + 1}" for k in range(min(COLUMNS_PER_EXPERIMENT, columns - start))]
        experiments[name] = Experiment(name, tuple(listed), title=name.replace("_", " screen "))
        for column in listed:
            signal = rng.normal(size=genes)[cause] + rng.normal(size=genes)
            values[column] = np.where(rng.random(genes) < MISSING, np.nan, signal).astype("f4")

    activity, edges = rng.lognormal(sigma=0.6, size=genes), genes * edges_per_gene
    layers = [
        _within("coexpression", phase * 6 + compartment, edges * 0.5, activity, rng),
        _within("xlms", compartment, edges * 0.25, activity, rng),
        _within(
            "cofitness", family // max(int(edges_per_gene) // 6, 1), edges * 0.25, activity, rng
        ),
    ]
    order = np.argsort(groups, kind="stable")
    twins = np.flatnonzero(np.diff(groups[order]) == 0)
    layers.append(_layer("orthogroup", order[np.stack([twins, twins + 1])], None, "annotation"))

    labels = pd.DataFrame(
        {
            name: pd.Series([f"{name} {k + 1}" for k in cause]).where(rng.random(genes) < 0.6)
            for name, cause in (("compartment", compartment), ("phase", phase))
        }
    )
    table = pd.DataFrame(
        {
            "id": [f"G{gene:06}" for gene in range(genes)],
            "symbol": "",
            "description": [f"member of family {k + 1}" for k in family],
            "group": groups.astype(np.int32),
        }
    )
    aliases = pd.DataFrame({"alias": pd.Series(dtype=str), "gene": pd.Series(dtype=np.int32)})
    return Dataset(
        "planted organism",
        Genes(table, aliases),
        {layer.name: layer for layer in layers},
        experiments,
        pd.DataFrame(values, index=table.index),
        labels,
    )


def null_organism(*, genes: int = 500, seed: int = 0) -> Dataset:
    """The planted organism with every column permuted and every edge redrawn.

    Parameters
    ----------
    genes
        How many there are.
    seed
        Decides every random draw.
    """
    planted, rng = planted_organism(genes=genes, seed=seed), np.random.default_rng([seed, 1])
    layers = {
        name: _layer(name, rng.integers(genes, size=(2, len(layer))), rng, layer.kind)
        for name, layer in planted.layers.items()
    }
    measurements, labels = (
        pd.DataFrame({name: rng.permutation(column.to_numpy()) for name, column in frame.items()})
        for frame in (planted.measurements, planted.labels)
    )
    return replace(
        planted, name="null organism", layers=layers, measurements=measurements, labels=labels
    )


def preferential_organism(*, genes: int = 3000, seed: int = 0) -> Dataset:
    """Edges follow degree and nothing else: all three layers grow on one shared tally.

    Parameters
    ----------
    genes
        How many there are.
    seed
        Decides every random draw.
    """
    null, rng = null_organism(genes=genes, seed=seed), np.random.default_rng([seed, 2])
    # Each gene starts with a small claim, and each edge it gets adds a whole one.
    claims, ends = np.full(genes, 0.7), []
    # Three edges a gene. With more, hubs share partners so often that this alone reveals degree.
    for _ in range(12):
        ends.append(rng.choice(genes, size=(2, genes // 4), p=claims / claims.sum()))
        claims += np.bincount(ends[-1].ravel(), minlength=genes)
    drawn = np.concatenate(ends, axis=1)
    names = ("coexpression", "xlms", "cofitness")
    layers = {name: _layer(name, drawn[:, k :: len(names)], rng) for k, name in enumerate(names)}
    return replace(null, name="preferential-attachment organism", layers=layers)


def _within(
    name: str, classes: Integers, edges: float, activity: NDArray, rng: np.random.Generator
) -> Layer:
    """Edges inside classes, each end drawn in proportion to its activity."""
    order, count = np.argsort(classes, kind="stable"), int(edges)
    running = np.r_[0, np.cumsum(activity[order])]
    low, high = (running[np.searchsorted(classes[order], classes, s)] for s in ("left", "right"))
    a = rng.choice(len(classes), size=count, p=activity / activity.sum())
    b = order[np.searchsorted(running[1:-1], rng.uniform(low[a], high[a]), "right")]
    false = rng.random(count) < NOISE
    return _layer(name, np.stack([a, np.where(false, rng.permutation(a), b)]), rng)


def _layer(
    name: str, ends: Integers, rng: np.random.Generator | None, kind: Kind = "measured"
) -> Layer:
    keys = np.sort(Pairs(*ends)[ends[0] != ends[1]].ordered(np).keys())
    edges = Pairs.from_keys(keys[np.diff(keys, prepend=-1) > 0])
    weights = rng.uniform(0.5, 1, len(edges)) if rng else np.ones(len(edges))
    return Layer(name, edges.a, edges.b, weights, name, kind)
