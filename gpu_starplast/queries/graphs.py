"""A space, or the part of it around some genes, as a graph for other tools."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cpu_fallback.portable import distinct
from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError, StarplastError
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.neighbours import nearest_pairs
from gpu_starplast.queries.pair_table import pair_table
from gpu_starplast.queries.records import edges_of_kind, stored_among
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.storage.contents import ALL_LAYERS, Contents

if TYPE_CHECKING:
    import networkx
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class GeneGraph:
    """Genes and pairs chosen from a space. Each pair stands once, the most probable first."""

    contents: Contents
    scorer: Scorer
    genes: Array  # ascending
    asked: Array
    pairs: Pairs
    logits: Array
    layer: str = ALL_LAYERS  # the layer or standard whose model `scorer` is

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """`gene, name, label, symbol, product, asked`, then the dataset's labels."""
        genes = self.contents.genes.table.iloc[self.genes]
        columns = {
            "gene": genes["id"],
            "name": genes["id"],
            "label": short_names(self.contents.genes)[self.genes],
            "symbol": genes["symbol"],
            "product": genes["description"],
            "asked": np.isin(self.genes, self.asked),
        }
        # Cytoscape has columns of its own, and does not tell names apart by letter case.
        taken = {*columns, "id", "selected", "shared name", "suid"}
        for name, column in self.contents.labels.items():
            free = str(name)
            while free.casefold() in taken:
                free += "_label"
            taken.add(free.casefold())
            columns[free] = column.astype("string").array.take(self.genes)
        return pd.DataFrame(columns).reset_index(drop=True)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The pair table, less the symbols and products, which `nodes` has."""
        return pair_table(
            self.contents, self.scorer, self.pairs, self.logits, self.layer, with_names=False
        )

    @cached_property
    def ends(self) -> Pairs:
        """For each edge, the rows of `nodes` that it joins."""
        rows = np.zeros(len(self.contents.genes), dtype=np.int32)
        rows[self.genes] = np.arange(len(self.genes))
        return Pairs(rows[self.pairs.a], rows[self.pairs.b])

    def to_networkx(self) -> "networkx.Graph":
        """Nodes are gene ids. `weight`, which networkx's algorithms read, is the probability."""
        try:
            import networkx
        except ImportError as error:
            raise StarplastError("This needs networkx: pip install networkx") from error

        graph = networkx.Graph(name=self.contents.name)
        nodes, edges = self.nodes, self.edges.assign(weight=self.edges["probability"])
        graph.add_nodes_from(zip(nodes["gene"].tolist(), _records(nodes.iloc[:, 1:]), strict=True))
        ends = edges["gene_a"].tolist(), edges["gene_b"].tolist()
        graph.add_edges_from(zip(*ends, _records(edges.iloc[:, 2:]), strict=True))
        return graph

    def to_sparse(self) -> "tuple[csr_array, list[str]]":
        """The symmetric matrix of probabilities, and the gene of each row."""
        from scipy.sparse import csr_array

        ends, size = self.ends, len(self.genes)
        places = np.r_[ends.a, ends.b], np.r_[ends.b, ends.a]
        matrix = csr_array((np.tile(sigmoid(np, self.logits), 2), places), shape=(size, size))
        return matrix, self.contents.genes.table["id"].iloc[self.genes].tolist()

    def __repr__(self) -> str:
        return f"GeneGraph({len(self.genes):,} genes, {len(self.pairs):,} pairs)"


def choose_graph(
    contents: Contents,
    scorer: Scorer,
    genes: str | Iterable[str] | None,
    layer: str,
    k: int,
    top: int | None,
    kind: str | None,
    min_probability: float,
) -> GeneGraph:
    """See `Space.graph`."""
    for name, value, holds, wanted in (
        ("top", top, top is None or top >= 0, "0 or more"),
        ("min_probability", min_probability, 0 <= min_probability <= 1, "from 0 to 1"),
    ):
        if not holds:
            raise InputError(f"{name} must be {wanted}, not {value!r}.")
    asked = np.zeros(0, dtype=np.int32)
    if genes is None:
        pairs, logits = stored_pairs(contents, scorer, layer, kind)
    else:
        names = [genes] if isinstance(genes, str) else list(genes)
        asked = contents.genes.find_all(names)
        pairs = _pairs_around(contents, layer, asked, nearest_pairs(scorer, asked, k))
        pairs = _of_kind(contents, pairs, kind)
        logits = scorer.logits(pairs)
    if min_probability:
        kept = sigmoid(np, logits) >= min_probability
        pairs, logits = pairs[kept], logits[kept]
    order = best_first(pairs, logits, top)
    pairs, logits = pairs[order], logits[order]
    is_whole = genes is None and top is None and kind is None and not min_probability
    shown = (
        np.arange(len(contents.genes)) if is_whole else np.unique(np.r_[asked, pairs.a, pairs.b])
    )
    return GeneGraph(contents, scorer, shown, asked, pairs, logits, layer)


def stored_pairs(
    contents: Contents, scorer: Scorer, layer: str, kind: str | None
) -> tuple[Pairs, Array]:
    """A model's stored pairs of one kind or of all, and their logits.

    For a layer or a standard they are its own pairs and its stored gaps.
    """
    stored = contents.rankings[layer]
    if layer:
        if contents.record["settings"]["search"] != "all":
            stored = contents.rankings[ALL_LAYERS]
        own = _own_pairs(contents, scorer, layer)
        pairs = _of_kind(contents, _united([stored.pairs, own]), kind)
        return pairs, scorer.logits(pairs)
    if kind is None:
        return stored.pairs, stored.logits
    kept = np.flatnonzero(stored_among(contents, stored, edges_of_kind(contents, kind)))
    return stored.pairs[kept], stored.logits[kept]


def _own_pairs(contents: Contents, scorer: Scorer, layer: str) -> Pairs:
    network = contents.evidence.network
    if not scorer.memberships:
        return network.edges[network.members(layer)]
    offsets, members, _ = scorer.memberships.small
    sets = np.split(members, offsets[1:-1])
    return Pairs.join(np, [Pairs(*each[np.array(np.triu_indices(len(each), 1))]) for each in sets])


def _of_kind(contents: Contents, pairs: Pairs, kind: str | None) -> Pairs:
    if kind is None:
        return pairs
    return pairs[edges_of_kind(contents, kind)[contents.evidence.network.graph.edge_numbers(pairs)]]


def _united(parts: list[Pairs]) -> Pairs:
    return Pairs.from_keys(distinct(np, Pairs.join(np, parts).ordered(np).keys()))


def _pairs_around(contents: Contents, layer: str, asked: Array, nearest: Pairs) -> Pairs:
    """The `nearest` pairs, and each stored or recorded pair among their genes and the `asked`."""
    inside = np.zeros(len(contents.genes), dtype=bool)
    inside[asked] = inside[nearest.b] = True
    listed = contents.rankings[layer].pairs, contents.evidence.network.edges
    among = [pairs[inside[pairs.a] & inside[pairs.b]] for pairs in listed]
    return _united([nearest, *among])


def short_names(genes: Genes) -> Array:
    """Each gene's symbol, or its id where it has none."""
    symbols = genes.table["symbol"]
    return symbols.where(symbols != "", genes.table["id"]).to_numpy(object)


def _records(frame: pd.DataFrame) -> Iterable[dict[str, Any]]:
    """Each row in Python's own types, without its missing cells."""
    names = frame.columns.tolist()
    rows = zip(*(frame[name].tolist() for name in names), strict=True)
    if not frame.isna().any(axis=None):
        return (dict(zip(names, row, strict=True)) for row in rows)
    return ({k: x for k, x in zip(names, row, strict=True) if x is not pd.NA} for row in rows)
