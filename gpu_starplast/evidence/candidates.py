"""Candidate pairs: each gene's strongest partners in each layer, and its nearest by measurement."""

import numpy as np

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array, Workers
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import Network
from gpu_starplast.numerics.nearest import nearest_rows
from gpu_starplast.numerics.streams import Stream


def strongest_edges(network: Network, layer: str, count: int, ties: Stream | None = None) -> Array:
    """The numbers, with repeats, of each gene's `count` strongest edges in a layer.

    Ties go by gene id, or with `ties` by lot.
    """
    backend, members = network.graph.backend, network.members(layer)
    edges, strengths = network.edges[members], network.strengths[network.layers.index(layer)]
    # Positive floats sort as their bits do.
    place = int(np.float32(1).view(np.int32)) - strengths[members].view(np.int32)
    if ties:
        lots = ties.permutation(len(place))
        order = lots[stable_order(backend.xp, place[lots])]
        place[order] = backend.xp.arange(len(place), dtype=np.int32)
    return members[backend.strongest_edges(edges.a, edges.b, place, count)]


def strongest_keys(evidence: Evidence, per_layer: int) -> Array:
    """The keys, with repeats, of each gene's `per_layer` strongest edges in each layer."""
    backend, network = evidence.backend, evidence.network
    layers = evidence.layers if per_layer else []
    parts = backend.map(lambda layer: strongest_edges(network, layer, per_layer), layers)
    return network.edges[backend.xp.concatenate([backend.xp.arange(0), *parts])].keys()


def nearest_keys(evidence: Evidence, knn: int, workers: Workers) -> Array:
    """The keys, with repeats, of each gene with its `knn` nearest by cosine."""
    backend = evidence.backend
    pairs = nearest_rows(backend, evidence.table.ranks, knn, workers=workers)
    return pairs.ordered(backend.xp).keys()
