"""Bringing the document of a space saved by an earlier release up to today's format."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.evidence.measurements import COMMON_ZERO
from gpu_starplast.evidence.terms.diffusion import total_weights
from gpu_starplast.model.grades import COLUMNS as GRADE_COLUMNS
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.pairs import Pairs


def migrate(stored: dict[str, Any], read: Callable[[Any], Any]) -> dict[str, Any]:
    """`read` gives any part of the document with its arrays."""
    if stored["format_version"] < 2:
        stored = read(stored)
        _add_indexes(stored)
    if stored["format_version"] < 3:
        _group_by_term(stored)
        _add_newer_parts(stored, read)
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
    """Format 2 kept what three of the terms had learned under keys of their own."""
    keys = {"experiments": "profiles", "walks": "walk", "embedding": "embedding"}
    for ranking in stored["rankings"].values():
        ranking["chance"] = None
        ranking["terms"] = {
            name: {"coefficients": values, "state": ranking.get(keys.get(name))}
            for name, values in ranking["coefficients"].items()
        }


def _add_newer_parts(stored: dict[str, Any], read: Callable[[Any], Any]) -> None:
    """Format 2 had no standards, literature or raw values, and no annotated pair was a gap.

    Without raw values, a lowest value that many genes share is taken to stand for "none".
    """
    stored |= {"standards": [], "literature": {}, "searched_annotated": False}
    stored["network"]["weights"] = None
    stored["report"]["tables"]["standards"] = pd.DataFrame(columns=list(GRADE_COLUMNS))
    table = stored["table"] = read(stored["table"]) | {"raw": None}
    lowest = table["ranks"].min(axis=0, initial=0)
    sharing, measured = (each.sum(axis=0) for each in (table["ranks"] == lowest, table["measured"]))
    is_none = (lowest < 0) & (sharing >= np.maximum(COMMON_ZERO * measured, 2))
    table["zero_ranks"] = np.where(is_none, lowest, np.float32(np.nan))
