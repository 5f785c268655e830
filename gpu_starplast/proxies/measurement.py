"""Every proxy's separability in one collection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.proxies.batch import Batch
from gpu_starplast.proxies.collection import GraphCollection
from gpu_starplast.proxies.features import PROXIES
from gpu_starplast.proxies.resampling import CLASS_BITS, bootstrap_margins, permutation_p_values
from gpu_starplast.proxies.separability import Comparison, dense_ranks
from gpu_starplast.proxies.subtrees import SubtreeLabels, wl_exact

MAX_CLASSES = 2**CLASS_BITS


@dataclass(frozen=True, eq=False)
class CollectionResult:
    """The results for one collection."""

    name: str
    nodes: int
    edges: int
    classes: dict[str, int]  # graphs in each
    same_size_pairs: int  # pairs of graphs of one size and two classes
    notes: tuple[str, ...]
    proxies: pd.DataFrame  # a row for each proxy
    components: pd.DataFrame  # a row for each component of the five published proxies


@dataclass(frozen=True, eq=False)
class _RankedProxies:
    """The components of every proxy under one comparison, `wl_exact` last."""

    comparison: Comparison
    scores: list[Array]
    separability: list[NDArray[np.float64]]
    best_components: list[str]
    best_sums: list[NDArray[np.float64]]

    @property
    def best(self) -> NDArray[np.float64]:
        return np.array([each.max() for each in self.separability])


def check_classes(collection: GraphCollection) -> tuple[NDArray[np.str_], NDArray[np.int64]]:
    """The names of the classes, and each graph's class as a number."""
    if collection.labels is None:
        raise InputError(
            f"{collection.name} has no labels. Give them with load_collection(graphs, labels)."
        )
    names, classes = np.unique(collection.labels, return_inverse=True)
    if len(names) < 2:
        raise InputError(
            f"Every graph of {collection.name} has the label {str(names[0])!r}, "
            "so there are no classes to separate."
        )
    if len(names) > MAX_CLASSES or len(names) == len(classes) > 2:
        raise InputError(
            f"{collection.name} has {len(names):,} different labels on {len(classes):,} graphs. "
            f"Group them into classes, {MAX_CLASSES} at most."
        )
    return names, classes


def measure(
    collection: GraphCollection, backend: Backend, resamples: int, seed: int
) -> CollectionResult:
    names, classes = check_classes(collection)
    batch = Batch(collection, backend)
    subtrees = wl_exact(batch)
    ranks = backend.map(
        lambda proxy: dense_ranks(backend.xp, proxy.compute(batch)), PROXIES.values()
    )
    same_size = np.unique(batch.host_sizes, return_inverse=True)[1]
    plain, fixed = backend.map(
        lambda strata: _rank(Comparison(backend, classes, strata), ranks, subtrees),
        [np.zeros_like(classes), same_size],
    )

    margins = p_values = fixed_p_values = np.full(len(plain.scores), np.nan)
    pairs, notes = int(fixed.comparison.class_pairs.sum()) // 2, collection.notes
    if resamples:
        stream = Stream(backend.xp, str(seed)).named("proxies")
        margins = bootstrap_margins(
            plain.comparison, plain.scores, resamples, stream.named("redraw")
        )
        p_values = permutation_p_values(plain.comparison, plain.scores, resamples, stream)
        if pairs:
            fixed_p_values = permutation_p_values(fixed.comparison, fixed.scores, resamples, stream)
    if not pairs:
        notes += ("No two graphs of different classes have the same size, to hold it fixed.",)

    highest = [(sums / plain.comparison.class_pairs).argmax() for sums in plain.best_sums]
    proxies: dict[str, Any] = {
        "proxy": [*PROXIES, "wl_exact"],
        "separability": plain.best,
        "best_component": plain.best_components,
        "highest_in": np.where(plain.best > 0, names[highest], ""),
        "low": np.maximum(plain.best - margins, 0),
        "high": np.minimum(plain.best + margins, 1),
        "p_value": p_values,
        "size_fixed": fixed.best,
        "size_fixed_component": fixed.best_components,
        "size_fixed_p_value": fixed_p_values,
    }
    components = {
        "proxy": [name for name, proxy in PROXIES.items() for _ in proxy.components],
        "component": [each for proxy in PROXIES.values() for each in proxy.components],
        "separability": np.concatenate(plain.separability[:-1]),
        "size_fixed": np.concatenate(fixed.separability[:-1]),
    }
    return CollectionResult(
        collection.name,
        int(collection.starts[-1]),
        len(collection.edges),
        dict(zip(names.tolist(), plain.comparison.counts[0].tolist(), strict=True)),
        pairs,
        notes,
        pd.DataFrame(proxies),
        pd.DataFrame(components),
    )


def _rank(comparison: Comparison, ranks: list[Array], subtrees: SubtreeLabels) -> _RankedProxies:
    labels = comparison.candidate_labels(subtrees)
    label_ranks = dense_ranks(comparison.backend.xp, subtrees.rows(labels))
    scores = [comparison.scores(rows) for rows in (*ranks, label_ranks)]
    sums = [comparison.class_sums(each) for each in scores]
    separability = [comparison.separability(each) for each in sums]
    best = [int(each.argmax()) for each in separability]
    names = [proxy.components[row] for proxy, row in zip(PROXIES.values(), best, strict=False)]
    names += subtrees.names(labels[best[-1] : best[-1] + 1])
    return _RankedProxies(
        comparison,
        scores,
        separability,
        [name if each.max() > 0 else "" for name, each in zip(names, separability, strict=True)],
        [each[row] for each, row in zip(sums, best, strict=True)],
    )
