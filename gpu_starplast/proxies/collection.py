"""A checked collection of simple, undirected graphs."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cpu_fallback.portable import distinct
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.pairs import Pairs

# The exact cycle basis and spectrum of one graph can take time quadratic in its nodes.
MAX_NODES = 50_000
# Ten times the largest social collection of TUDataset; the work takes up to 200 bytes an edge.
MAX_EDGES = 2**27


@dataclass(frozen=True, eq=False, repr=False)
class GraphCollection:
    """Graph `g` has the nodes from `starts[g]` to `starts[g + 1]`, and at least one.

    Edges are distinct, with `a < b`, and sorted by `(a, b)`.
    """

    name: str
    starts: NDArray[np.int64]
    edges: Pairs
    ids: pd.Index  # what the source calls each graph
    labels: NDArray[np.str_] | None = None
    notes: tuple[str, ...] = ()  # what was merged or left out, and any caution

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        classes = "no labels" if self.labels is None else f"{len(set(self.labels))} classes"
        return (
            f"<GraphCollection {self.name}: {len(self):,} graphs, {self.starts[-1]:,} nodes, "
            f"{len(self.edges):,} edges, {classes}>"
        )

    @staticmethod
    def from_edges(
        name: str,
        sizes: Any,
        a: Any,
        b: Any,
        *,
        labels: Iterable[Any] | None = None,
        ids: Any = None,
        notes: Iterable[str] = (),
    ) -> "GraphCollection":
        """Make a collection from arrays. Direction, repeats and self-loops are ignored.

        Parameters
        ----------
        name : str
            The collection's name in tables and messages.
        sizes : array of int
            The number of nodes in each graph.
        a, b : array of int
            The ends of each edge. Nodes are numbered from 0 through all the graphs.
        labels, ids : array, optional
            The class and the name of each graph.
        notes : iterable of str
            Remarks to show with the results.
        """
        sizes, a, b = (np.asarray(each, dtype=np.int64) for each in (sizes, a, b))
        ids = pd.RangeIndex(len(sizes)) if ids is None else pd.Index(ids)
        _check_sizes(name, sizes, ids)
        node_graphs = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        listed = Pairs(a, b).ordered(np)
        if len(a) and (listed.a.min() < 0 or listed.b.max() >= len(node_graphs)):
            raise InputError(f"{name}: edges must join nodes from 0 to {len(node_graphs) - 1}.")
        keys, notes = listed.keys(), list(notes)
        if (loops := a == b).any():
            notes.append(f"Self-loops left out: {len(distinct(np, keys[loops])):,}.")
            keys = keys[~loops]
        edges = Pairs.from_keys(distinct(np, keys))
        check_edge_count(name, len(edges))
        if len(crossing := np.flatnonzero(node_graphs[edges.a] != node_graphs[edges.b])):
            one, other = (
                ids[node_graphs[edges.a[crossing[0]]]],
                ids[node_graphs[edges.b[crossing[0]]]],
            )
            raise InputError(f"{name}: an edge joins graph {one} to graph {other}.")
        texts = None if labels is None else _label_texts(name, labels, ids)
        starts = np.r_[0, np.cumsum(sizes)]
        return GraphCollection(name, starts, edges, ids.rename("graph"), texts, tuple(notes))

    @staticmethod
    def from_networkx(
        graphs: Iterable[Any], labels: Iterable[Any] | None = None, *, name: str = "graphs"
    ) -> "GraphCollection":
        """A collection of networkx graphs.

        Parameters
        ----------
        graphs, labels, name
            As for `load_collection`.
        """
        graphs = list(graphs)
        ends, nodes = [np.empty(0, np.int64)], 0
        for place, graph in enumerate(graphs):
            if not is_graph(graph):
                raise InputError(
                    f"{name}: item {place} is a {type(graph).__name__}, not a networkx graph."
                )
            number = {node: nodes + each for each, node in enumerate(graph)}
            named = chain.from_iterable(graph.edges())
            ends.append(np.fromiter(map(number.__getitem__, named), np.int64))
            nodes += len(number)
        if labels is None and graphs and all("label" in graph.graph for graph in graphs):
            labels = [graph.graph["label"] for graph in graphs]
        a, b = np.concatenate(ends).reshape(-1, 2).T
        return GraphCollection.from_edges(name, list(map(len, graphs)), a, b, labels=labels)


def is_graph(thing: object) -> bool:
    """Whether this is a networkx graph, without importing networkx."""
    return hasattr(thing, "is_multigraph")


def check_edge_count(name: str, edges: int) -> None:
    if edges > MAX_EDGES:
        raise InputError(
            f"{name} has more than {MAX_EDGES:,} edges, the limit. Use fewer or smaller graphs."
        )


def _check_sizes(name: str, sizes: NDArray[np.int64], ids: pd.Index) -> None:
    if not len(sizes):
        raise InputError(f"{name} holds no graphs.")
    if sizes.min() < 1:
        raise InputError(f"{name}: graph {ids[sizes.argmin()]} has no nodes. Leave it out.")
    if sizes.max() > MAX_NODES:
        raise InputError(
            f"{name}: graph {ids[sizes.argmax()]} has {sizes.max():,} nodes, and the limit is "
            f"{MAX_NODES:,}. Leave it out."
        )


def _label_texts(name: str, labels: Iterable[Any], ids: pd.Index) -> NDArray[np.str_]:
    values = pd.Series(list(labels))
    if len(values) != len(ids):
        raise InputError(f"{name} has {len(ids):,} graphs but {len(values):,} labels.")
    if (missing := values.isna().to_numpy()).any():
        raise InputError(f"{name}: graph {ids[missing.argmax()]} has no label. Leave it out.")
    return values.to_numpy().astype(str)
