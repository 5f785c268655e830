"""A gene dataset as a collection: each labelled gene's neighbourhood in a layer is a graph."""

from pathlib import Path

import numpy as np

from cpu_fallback.backend import NumpyBackend
from cpu_fallback.portable import distinct
from gpu_starplast.dataset.dataset import Dataset, Experiment, Layer
from gpu_starplast.errors import InputError
from gpu_starplast.io.loading import load_dataset
from gpu_starplast.names import find_name, suggest
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import even_slices, expand, sum_ranges
from gpu_starplast.proxies.collection import GraphCollection, check_edge_count

OVERLAP = (
    "Neighbourhoods overlap, so the graphs are not independent: where partners share a label, "
    "p-values and intervals are too hopeful."
)


def gene_neighbourhoods(
    dataset: Dataset | str | Path, *, layer: str, label: str, name: str | None = None
) -> GraphCollection:
    """The ego graph of each labelled gene: the gene, its partners and the edges among them.

    Parameters
    ----------
    dataset : Dataset, str or Path
        A dataset, or anything that `load_dataset` takes.
    layer : str
        The layer that gives the edges. Genes with no edge in it are left out.
    label : str
        The text column that gives each graph its class.
    name : str, optional
        The collection's name in tables and messages.
    """
    data = dataset if isinstance(dataset, Dataset) else load_dataset(dataset)
    layer = _choose(data.name, "layer", layer, list(data.layers))
    label = _choose(data.name, "label", label, list(data.labels))
    edges, column = data.layers[layer], data.labels[label]
    graph = Graph.from_edges(NumpyBackend(), len(column), Pairs(edges.a, edges.b))
    labelled = column.notna().to_numpy()
    centres = np.flatnonzero(labelled & (graph.degrees > 0))
    if not len(centres):
        raise InputError(f"No gene with a {label} has an edge in {layer}. Choose another layer.")

    notes = [f"Each graph is a gene and its partners in {layer}, classed by {label}.", OVERLAP]
    if alone := labelled.sum() - len(centres):
        notes.append(f"Labelled genes with no edge in {layer}, left out: {alone:,}.")
    if _sources(data, layer) & {e.name for e in data.experiments.values() if label in e.columns}:
        notes.append(f"{layer} was built from the experiment behind {label}: this is circular.")
    name = name or f"{data.name}/{layer}/{label}"
    inner = _edges_within(name, graph, centres)
    return GraphCollection.from_edges(
        name,
        graph.degrees[centres] + 1,
        inner.a,
        inner.b,
        labels=column.to_numpy()[centres],
        ids=data.genes.table["id"].to_numpy()[centres],
        notes=notes,
    )


def _choose(dataset: str, kind: str, asked: str, known: list[str]) -> str:
    if (name := find_name(asked, known)) is None:
        raise InputError(f"{dataset} has no {kind} {asked!r}. {suggest(asked, known)}")
    return name


def _sources(data: Dataset, layer: str) -> set[str]:
    """Everything that a layer was built from, however indirectly."""
    known: dict[str, Layer | Experiment] = {**data.layers, **data.experiments}
    found, waiting = set(), [layer]
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += known[name].built_from
    return found


def _edges_within(name: str, graph: Graph, centres: np.ndarray) -> Pairs:
    """The edges of all ego graphs, whose nodes are numbered from 0 through them all."""
    owners, entries = expand(np, graph.offsets[centres], graph.degrees[centres])
    listed = Pairs(np.r_[owners, : len(centres)], np.r_[graph.partners[entries], centres])
    listed = Pairs.from_keys(distinct(np, listed.keys()))
    owners, members = listed.a, listed.b
    starts = np.r_[0, np.cumsum(graph.degrees[centres] + 1)]
    # Each edge is found from its end of lower degree, so a hub's partners are never listed.
    ends = expand(np, graph.offsets[:-1], graph.degrees)[0]
    rank = Pairs(graph.degrees, np.arange(graph.genes)).keys()
    upward = rank[graph.partners] > rank[ends]
    partners, counts = graph.partners[upward], sum_ranges(np, upward, graph.offsets)
    firsts = np.cumsum(counts) - counts

    parts, total, places = [], 0, np.arange(len(members), dtype=np.int32)
    for part in even_slices(counts[members], graph.backend.batch):
        source, entries = expand(np, firsts[members[part]], counts[members[part]])
        a = (source + part.start).astype(np.int32)
        b = graph.backend.find_edges(starts, members, places, owners[a], partners[entries])
        parts.append(Pairs(a, b.astype(np.int32))[b >= 0])
        total += len(parts[-1])
        check_edge_count(name, total)
    return Pairs.join(np, parts)
