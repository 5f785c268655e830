"""Datasets and spaces that many tests share, each made once, and ways to vary them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import gpu_starplast as gs
from cpu_fallback.backend import NumpyBackend
from gpu_starplast.dataset.dataset import Experiment, Layer
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.evidence.evidence import gather_evidence
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.pipeline.preparation import (
    banned_evidence,
    make_folds,
    shared_inputs,
    target_layers,
)
from gpu_starplast.settings import MODELS, SEARCHES, Settings

MODES = [(model, search) for model in MODELS for search in SEARCHES]
# Facts about the run, not about its result.
INCIDENTAL = ("seconds", "backend")


@cache
def planted():
    """With a Pfam column, which no layer carries, so that every kind of source is present."""
    data = gs.planted_organism(genes=400)
    pfam = data.genes.table["description"].where(np.arange(400) % 3 > 0)
    return replace(data, labels=data.labels.assign(pfam=pfam))


def build(data, model="detailed", search="all", **options):
    return gs.build(data, model=model, search=search, **{"backend": "numpy"} | options)


@cache
def planted_space(model="detailed", search="all"):
    return build(planted(), model, search)


@cache
def organism(name):
    return gs.load_dataset(name, backend="numpy")


@cache
def organism_space(name):
    return build(organism(name))


def evidence_of(data, **options):
    return gather_evidence(NumpyBackend(), data, banned_evidence(data, Settings(**options)))


def folds_of(data, **options):
    evidence = evidence_of(data, **options)
    folds = make_folds(data, evidence, target_layers(data, evidence), Settings(**options))
    return {fold.layer: fold for fold in folds}


def shared_inputs_of(data):
    return shared_inputs(evidence_of(data), list(folds_of(data).values()), "detailed")


def make_layer(name, pairs, weights=None, **declared):
    """From pairs of gene numbers in any order; a repeated pair keeps its first weight."""
    ends = np.sort(np.array(list(pairs), dtype=np.int32).reshape(-1, 2), axis=1)
    weights = np.ones(len(ends)) if weights is None else np.asarray(weights, dtype=float)
    ends, first = np.unique(ends, axis=0, return_index=True)
    kept = ends[:, 0] != ends[:, 1]
    return Layer(name, ends[kept, 0], ends[kept, 1], weights[first][kept], **declared)


def with_layers(data, *layers):
    return replace(data, layers=data.layers | {layer.name: layer for layer in layers})


def with_experiment(data, name, columns, **declared):
    experiment = Experiment(name, tuple(columns), **declared)
    return replace(
        data,
        experiments=data.experiments | {name: experiment},
        measurements=data.measurements.assign(**columns),
    )


def with_families(data, name="families", shuffled=False):
    """With the planted families as a standard."""
    family = data.genes.table["description"].to_numpy()
    family = np.random.default_rng(0).permutation(family) if shuffled else family
    return with_sets(data, name, {each: np.flatnonzero(family == each) for each in set(family)})


def with_sets(data, name, sets):
    names = sorted(each for each in sets if len(sets[each]) > 1)
    members = [np.sort(sets[each]).astype(np.int32) for each in names]
    made = GeneSets(name, names, np.cumsum([0, *map(len, members)]), np.concatenate(members))
    return replace(data, standards=data.standards | {name: made})


def keeping(data, *layers, table=True):
    kept = replace(data, layers={name: data.layers[name] for name in layers})
    if table:
        return kept
    nothing = pd.DataFrame(index=data.measurements.index)
    return replace(kept, experiments={}, measurements=nothing, labels=nothing)


def as_frames(data):
    """The arguments of `Dataset.from_frames` that give these layers and measurements."""
    ids = data.genes.table["id"].to_numpy()
    edges = {
        name: pd.DataFrame({"gene_a": ids[each.a], "gene_b": ids[each.b], "weight": each.weights})
        for name, each in data.layers.items()
    }
    tables = {
        name: data.measurements[list(each.columns)].set_axis(pd.Index(ids, name="gene"))
        for name, each in data.experiments.items()
    }
    return edges, {name: table.reset_index() for name, table in tables.items()}


def pair_set(pairs):
    """Of a layer, or of `Pairs`."""
    return {(min(a, b), max(a, b)) for a, b in zip(pairs.a.tolist(), pairs.b.tolist(), strict=True)}


def all_pairs(genes):
    return Pairs(*np.array(np.triu_indices(genes, 1), dtype=np.int32))


def named(data, pairs):
    ids = data.genes.table["id"].to_numpy()
    return pd.DataFrame({"gene_a": ids[pairs.a], "gene_b": ids[pairs.b]})


def numbered(data, frame):
    return Pairs(data.genes.find_all(frame["gene_a"]), data.genes.find_all(frame["gene_b"]))


def logit(probability):
    return np.log(probability) - np.log1p(-probability)


def aurocs(space):
    """Pooled, with a row a model and a column a null."""
    return space.report.frame().pivot(index="model", columns="null", values="auroc")


def answers(space):
    """A table from each kind of question."""
    a, b = space.genes.table["id"].iloc[[3, 7]]
    summary = space.report.summary()
    found = {"pairs": space.to_frame(2000), "summary": summary[~summary["key"].isin(INCIDENTAL)]}
    for layer in [None, *space.questions]:
        found[f"gaps {layer}"] = space.gaps(30 * space.has_skill(layer), layer=layer)
        found[f"neighbours {layer}"] = space.neighbours([a, b], layer=layer)
        found[f"evidence {layer}"] = space.evidence(a, b, layer=layer)
    return found | space.report.tables


def assert_same_answers(first, second, tolerance=1e-9):
    expected, found = answers(first), answers(second)
    assert list(found) == list(expected)
    for name, table in expected.items():
        pd.testing.assert_frame_equal(
            found[name], table, rtol=0, atol=tolerance, check_dtype=False, obj=name
        )
