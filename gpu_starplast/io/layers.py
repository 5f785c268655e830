"""From edge lists to layers: one edge for each pair of genes, and no layer twice."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.dataset import Layer
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.io.sources import EdgeList, NothingMatches, examples

_GENE_BITS = limits.GENES.most.bit_length()
_ROW_BITS = limits.ROWS.most.bit_length()
_COMPARED = 500  # edges of a layer that are sought in another; a copy shows in far fewer
_COPY_SHARE = 0.9  # of those, in a layer that restates another; related evidence shares far less
_FEW_EDGES = 20  # fewer than this may lie inside another layer by chance


def make_layer(name: str, edges: EdgeList, genes: Genes) -> Layer:
    """Number the genes, drop self-loops, and keep the strongest weight of a repeated pair."""
    limits.ROWS.check(len(edges.a), edges.origin)
    if not len(edges.a):
        raise NothingMatches(f"{edges.origin} holds no edges.")
    numbers = edges.resolve(genes)
    a, b = numbers.take(edges.a), numbers.take(edges.b)
    low, high = np.minimum(a, b), np.maximum(a, b, out=b)
    rows = np.flatnonzero((low >= 0) & (low != high))
    unnamed = int((low < 0).sum())
    if not len(rows):
        lost = examples(edges.names.filter(numbers < 0))
        cause = f" These names match no single gene: {lost}." if lost else ""
        raise NothingMatches(f"{edges.origin}: no row joins two different genes.{cause}")
    if loops := len(low) - len(rows) - unnamed:
        edges.note(f"self-loops, left out: {loops:,}.")
    if unnamed:
        edges.note(f"rows lost with the names left out: {unnamed:,} of {len(low):,}.")
    weights = np.ones(len(low), np.float32) if edges.weights is None else edges.weights
    whole = len(rows) == len(low)
    keys = pair_keys(low, high) if whole else pair_keys(low[rows], high[rows])
    if whole and (keys[1:] > keys[:-1]).all():
        return Layer(name, low, high, weights.astype(np.float64), kind=edges.kind)
    # Sorting plain numbers is several times faster than ordering rows, so each carries its row.
    keys <<= _ROW_BITS
    keys |= rows
    keys.sort()
    np.bitwise_and(keys, (1 << _ROW_BITS) - 1, out=rows)
    keys >>= _ROW_BITS
    weights = weights.take(rows)
    if not (fresh := keys[1:] != keys[:-1]).all():
        keys, weights = _merged(edges, keys, weights, np.flatnonzero(np.r_[True, fresh]))
    a, b = (keys >> _GENE_BITS).astype(np.int32), (keys & (1 << _GENE_BITS) - 1).astype(np.int32)
    return Layer(name, a, b, weights.astype(np.float64), kind=edges.kind)


def pair_keys(a: NDArray[np.int32], b: NDArray[np.int32]) -> NDArray[np.int64]:
    """One number for each pair, in the order of the pairs."""
    keys = a.astype(np.int64)
    keys <<= _GENE_BITS
    keys |= b
    return keys


def _merged(
    edges: EdgeList,
    keys: NDArray[np.int64],
    weights: NDArray[np.floating],
    starts: NDArray[np.intp],
) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
    strongest = np.maximum.reduceat(weights, starts)
    if not edges.overlapping:
        disputed = int((np.minimum.reduceat(weights, starts) != strongest).sum())
        kept = f" Pairs with two weights, of which the strongest is kept: {disputed:,}."
        edges.note(
            f"rows that repeat a pair, merged: {len(keys) - len(starts):,}.{kept * bool(disputed)}"
        )
    return keys[starts], strongest


def without_copies(
    layers: dict[str, Layer], notes: list[str]
) -> tuple[dict[str, Layer], dict[str, str]]:
    """The layers less exact copies, and for each copy its original.

    A copy would give its original away in that layer's test. One that only mostly restates
    another stays, marked as built from it, so that the two are held out together.
    """
    kept, originals = dict(layers), {}
    evidence = [name for name, layer in layers.items() if layer.kind in ("measured", "annotation")]
    keys = {name: pair_keys(layers[name].a, layers[name].b) for name in evidence}
    for number, name in enumerate(evidence):
        for earlier in (each for each in evidence[:number] if each in kept):
            first, second = kept[earlier], kept[name]
            if (
                np.array_equal(keys[earlier], keys[name])
                and first.kind == second.kind
                and np.array_equal(first.weights, second.weights)
            ):
                sources = dict.fromkeys((*first.built_from, *second.built_from))
                kept[earlier], originals[name] = replace(first, built_from=tuple(sources)), earlier
                del kept[name]
                notes.append(f"Layer {name} is the same as {earlier}, and is left out.")
                break
            small, large = sorted((second, first), key=len)
            if _restates(small, large, keys) and large.name not in small.built_from:
                kept[small.name] = replace(small, built_from=(*small.built_from, large.name))
                notes.append(
                    f"Layer {small.name} restates {large.name}; they are held out together."
                )
    return kept, originals


def _restates(small: Layer, large: Layer, keys: dict[str, NDArray[np.int64]]) -> bool:
    """Whether a layer is most of another, or a part of it with the very same weights."""
    if len(small) < _FEW_EDGES or "measured" not in (small.kind, large.kind):
        return False
    rows = np.arange(0, len(small), -(-len(small) // _COMPARED))
    sought = keys[small.name][rows]
    places = np.minimum(np.searchsorted(keys[large.name], sought), len(large) - 1)
    shared = keys[large.name][places] == sought
    if shared.mean() < _COPY_SHARE:
        return False
    weights = small.weights[rows[shared]]
    same_weights = np.ptp(weights) > 0 and np.allclose(weights, large.weights[places[shared]], 1e-5)
    return bool(2 * len(small) >= len(large) or same_weights)
