"""From edge lists to layers: one edge for each pair of genes, and no layer twice."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.dataset import Layer
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.io.formats.base.parsed import EdgeList, NothingMatches, examples
from gpu_starplast.numerics.pairs import Pairs


def make_layer(name: str, edges: EdgeList, genes: Genes) -> Layer:
    """Number the genes, drop self-loops, and keep the strongest weight of a repeated pair."""
    limits.ROWS.check(len(edges.a), edges.origin)
    if not len(edges.a):
        raise NothingMatches(" ".join([f"{edges.origin} holds no edges.", *edges.notes]))
    numbers = edges.resolve(genes)
    a, b = numbers.take(edges.a), numbers.take(edges.b)
    low, high = np.minimum(a, b), np.maximum(a, b, out=b)
    rows = np.flatnonzero((low >= 0) & (low != high))
    unnamed = int(((low < 0) & (edges.a != edges.b)).sum())
    if not len(rows):
        lost = examples(edges.names.filter(numbers < 0))
        cause = f" These names match no single gene: {lost}." if lost else ""
        raise NothingMatches(f"{edges.origin}: no row joins two different genes.{cause}")
    if loops := len(low) - len(rows) - unnamed:
        edges.note(f"self-loops, left out: {loops:,}.")
    if unnamed:
        edges.note(f"rows lost with the names left out: {unnamed:,} of {len(low):,}.")
    weights = np.ones(len(low), np.float32) if edges.weights is None else edges.weights
    if len(rows) < len(low):
        low, high, weights = low[rows], high[rows], weights[rows]
    keys = Pairs(low, high).keys()
    if not (keys[1:] > keys[:-1]).all():
        order = np.argsort(keys)
        keys, weights = _merge_repeats(edges, keys.take(order), weights.take(order))
    pairs = Pairs.from_keys(keys)
    layer = Layer(name, pairs.a, pairs.b, weights.astype(np.float64), kind=edges.kind)
    return replace(layer, weight_column=edges.weight_column, weight_scale=edges.weight_scale)


def _merge_repeats(
    edges: EdgeList, keys: NDArray[np.int64], weights: NDArray[np.floating]
) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
    """Each of the sorted keys once, with its strongest weight."""
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    if len(starts) == len(keys):
        return keys, weights
    strongest = np.maximum.reduceat(weights, starts)
    if not edges.overlapping:
        disputed = int((np.minimum.reduceat(weights, starts) != strongest).sum())
        kept = f" Pairs with two weights, of which the strongest is kept: {disputed:,}."
        edges.note(
            f"rows that repeat a pair, merged: {len(keys) - len(starts):,}.{kept * bool(disputed)}"
        )
    return keys[starts], strongest


def without_duplicates(
    layers: dict[str, Layer], notes: list[str]
) -> tuple[dict[str, Layer], dict[str, str]]:
    """The layers less exact duplicates, and the original of each duplicate."""
    kept: dict[str, Layer] = {}
    originals = {}
    for name, layer in layers.items():
        if (first := next((e for e in kept.values() if _is_same(e, layer)), None)) is None:
            kept[name] = layer
            continue
        sources = dict.fromkeys((*first.built_from, *layer.built_from))
        kept[first.name], originals[name] = replace(first, built_from=tuple(sources)), first.name
        notes.append(f"Layer {name} is the same as {first.name}, and is left out.")
    return kept, originals


def _is_same(one: Layer, other: Layer) -> bool:
    if one.kind != other.kind or one.kind not in ("measured", "annotation"):
        return False
    return all(np.array_equal(getattr(one, p), getattr(other, p)) for p in ("a", "b", "weights"))
