"""How right each model is on answers that were kept from it. Nothing of `evaluation` is used."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import gpu_starplast as gs
from bench.datasets import named_pairs, write_dataset
from bench.processes import Figures, call

HIDDEN_SHARE = 0.25
# A layer with fewer edges left, or fewer hidden, gives figures that are mostly chance.
MIN_LEFT, MIN_HIDDEN = 200, 20
REWIRINGS = 20
# Their pairs make two million.
MAX_LABELLED = 2000


@dataclass(frozen=True)
class Question:
    """Score all pairs of `genes`, without their edges in `layer`, or without `label`."""

    data: gs.Dataset
    genes: np.ndarray
    layer: str | None = None
    label: str | None = None

    def pairs(self) -> np.ndarray:
        return self.genes[np.transpose(np.triu_indices(len(self.genes), 1))]

    def edges(self, *layers: str) -> np.ndarray:
        """Which of `pairs` these layers record."""
        keys = [self.data.layers[n].a.astype(int) << 32 | self.data.layers[n].b for n in layers]
        a, b = self.pairs().T
        return np.isin(a << 32 | b, np.concatenate([[-1], *keys]))

    def gaps(self) -> np.ndarray:
        """Which of `pairs` no layer records, of those that the models may read."""
        layers = self.data.layers
        permitted = {name for name in layers if layers[name].kind in ("measured", "annotation")}
        return ~self.edges(*permitted - {self.layer, self.label})


@dataclass(frozen=True)
class Contestant:
    model: str  # one of ours, or "peer"
    backend: str
    peer: str | None

    def answer(self, question: Question, dataset: str) -> np.ndarray:
        data, ids, pairs = question.data, question.data.genes.table["id"], question.pairs()
        if self.model == "peer":
            with tempfile.TemporaryDirectory() as folder:
                asked = {"ids": ids.to_numpy(str), "genes": question.genes, "pairs": pairs}
                np.savez(Path(folder, "question.npz"), **asked)
                if Path(dataset).is_absolute():
                    write_dataset(data, Path(dataset := f"{folder}/dataset"))
                kept_out = question.layer, question.label
                call("peer.answer", dataset, folder, *kept_out, python=str(self.peer))
                return np.load(Path(folder, "answer.npy"))
        if question.layer:
            old = data.layers[question.layer]
            kept = ~np.isin([old.a, old.b], question.genes).any(axis=0)
            left = replace(old, a=old.a[kept], b=old.b[kept], weights=old.weights[kept])
            data = replace(data, layers=data.layers | {old.name: left})
        # Any pair can be scored whatever the search kept, so none is run.
        options = {"search": "candidates", "knn": 0, "backend": self.backend}
        space = gs.build(data, model=self.model, exclude=question.label, **options)
        scored = space.score(named_pairs(ids, *pairs.T), layer=question.layer)
        return scored["probability"].to_numpy()


def hidden_edges(dataset: str, seed: int, *contestant: str) -> Figures:
    """Hide each measured layer's edges at a quarter of the gene groups. Means over the layers."""
    data, rng = gs.load_dataset(dataset), np.random.default_rng(seed)
    groups = data.genes.table["group"].to_numpy()
    hidden = (rng.random(groups.max() + 1) < HIDDEN_SHARE)[groups]
    genes, layers = np.flatnonzero(hidden), {}
    for name, layer in data.layers.items():
        question, left = Question(data, genes, name), ~(hidden[layer.a] | hidden[layer.b])
        real = question.edges(name)
        if layer.kind != "measured" or left.sum() < MIN_LEFT or real.sum() < MIN_HIDDEN:
            continue
        scores, pairs = Contestant(*contestant).answer(question, dataset), question.pairs()
        ends = np.tile(pairs[real].ravel(), REWIRINGS)
        a, b = np.sort(rng.permutation(ends).reshape(2, -1), axis=0)
        rewired = np.searchsorted(pairs[:, 0] << 32 | pairs[:, 1], (a << 32 | b)[a != b])
        layers[name] = {
            "auroc_against_rewired": _auroc(scores[real], scores[rewired[~real[rewired]]]),
            "real_in_top_100_gaps": _ranked(real, scores, question.gaps())[:100].sum(),
        }
    return pd.DataFrame(layers).mean(axis=1).to_dict() | {"layers": layers}


def held_out_label(dataset: str, label: str, seed: int, *contestant: str) -> Figures:
    """Build without a label, and ask which genes share it."""
    data = gs.load_dataset(dataset)
    classes = pd.factorize(data.labels[label])[0]
    genes = np.random.default_rng(seed).permutation(np.flatnonzero(classes >= 0))[:MAX_LABELLED]
    question = Question(data, np.sort(genes), label=label)
    same = np.equal(*classes[question.pairs().T])
    scores = Contestant(*contestant).answer(question, dataset)
    return {
        "auroc": _auroc(scores[same], scores[~same]),
        "share_of_top_500_gaps": _ranked(same, scores, question.gaps())[:500].mean(),
        "base_rate": same.mean(),
    }


def complexes(dataset: str, standard: str, *contestant: str) -> Figures:
    """Average precision for pairs within the complexes of an outside standard: name to genes."""
    data = gs.load_dataset(dataset)
    ids, listed = data.genes.table["id"], json.loads(Path(standard).read_text())
    members = np.array([ids.isin(genes) for genes in listed.values()], dtype=np.float32)
    question = Question(data, np.flatnonzero(members.any(axis=0)))
    same = (members.T @ members > 0)[tuple(question.pairs().T)]
    scores = Contestant(*contestant).answer(question, dataset)
    figures = {}
    for name, among in (("all_pairs", np.ones_like(same)), ("gaps", question.gaps())):
        places = np.flatnonzero(_ranked(same, scores, among)) + 1
        figures[f"average_precision_{name}"] = np.mean(np.arange(1, len(places) + 1) / places)
    return figures


def null_organisms(count: int, seed: int, model: str, backend: str) -> Figures:
    """How often the self-test passes data that holds nothing."""
    seeds = np.random.default_rng(seed).integers(2**31, size=count).tolist()
    tests = (
        gs.hidden_edge_test(
            gs.null_organism(seed=each), "coexpression", model=model, seed=each, backend=backend
        )
        for each in seeds
    )
    verdicts = pd.concat(test["verdict"] for test in tests)
    return {
        "share_passed": verdicts.eq("PASS").mean(),
        "verdicts": verdicts.value_counts().to_dict(),
    }


def _auroc(positives: np.ndarray, negatives: np.ndarray) -> float:
    return mannwhitneyu(positives, negatives).statistic / len(positives) / len(negatives)


def _ranked(truth: np.ndarray, scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    return truth[among][np.argsort(-scores[among], kind="stable")]
