"""Bringing the document of a space saved by an earlier release up to today's format."""

from typing import Any

import numpy as np

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.evidence.terms.diffusion import total_weights
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.pairs import Pairs


def migrate(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["format_version"] < 2:
        _add_indexes(stored)
    if stored["format_version"] < 3:
        _group_by_term(stored)
    return stored


def _add_indexes(stored: dict[str, Any]) -> None:
    """Format 1 lacks only what can be worked out from the rest."""
    edges = Pairs(stored["network"]["a"], stored["network"]["b"])
    graph, keys = Graph.from_edges(NumpyBackend(), len(stored["genes"]), edges), edges.keys()
    stored["graph"] = {"offsets": graph.offsets, "partners": graph.partners, "edges": graph.edges}
    stored["quiet"] = None
    for ranking in stored["rankings"].values():
        # Searching the keys, not the graph, spares a query the loading of Numba.
        asked = Pairs(ranking["a"], ranking["b"]).keys()
        ranking["measured"] = keys[np.searchsorted(keys[:-1], asked)] == asked
        if walk := ranking["walk"]:
            walk["totals"] = total_weights(graph, walk["weights"])


def _group_by_term(stored: dict[str, Any]) -> None:
    """Format 2 kept what three of the terms had learned under keys of their own.

    It had no standards and no raw weights.
    """
    stored["network"]["weights"] = None
    stored["standards"] = []
    keys = {"experiments": "profiles", "walks": "walk", "embedding": "embedding"}
    for ranking in stored["rankings"].values():
        ranking["chance"] = None
        ranking["terms"] = {
            name: {"coefficients": values, "state": ranking.get(keys.get(name))}
            for name, values in ranking["coefficients"].items()
        }
