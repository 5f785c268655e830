"""A space, or the part of it around some genes, as a graph for other tools."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError, StarplastError
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.neighbours import nearest_pairs
from gpu_starplast.queries.pair_table import pair_table
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.storage.contents import ALL_LAYERS, Contents

if TYPE_CHECKING:
    import networkx
    from scipy.sparse import csr_array

EDGE_COLUMNS = ["gene_a", "gene_b", "probability", "kind", "measured_in", "top_evidence"]


@dataclass(frozen=True, eq=False)
class GeneGraph:
    """Genes and pairs chosen from a space. Each pair stands once, the most probable first."""

    contents: Contents
    scorer: Scorer
    genes: Array  # ascending
    asked: Array
    pairs: Pairs
    logits: Array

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
        return pair_table(self.contents, self.scorer, self.pairs, self.logits)[EDGE_COLUMNS]

    @property
    def ends(self) -> Pairs:
        """For each edge, the rows of `nodes` that it joins."""
        return Pairs(*(np.searchsorted(self.genes, end) for end in (self.pairs.a, self.pairs.b)))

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
    k: int,
    top: int | None,
    kind: str | None,
    min_probability: float,
) -> GeneGraph:
    """See `Space.graph`."""
    for name, value, holds, wanted in (
        ("top", top, top is None or top >= 0, "0 or more"),
        ("kind", kind, kind in (None, "measured", "inferred"), "measured or inferred"),
        ("min_probability", min_probability, 0 <= min_probability <= 1, "from 0 to 1"),
    ):
        if not holds:
            raise InputError(f"{name} must be {wanted}, not {value!r}.")
    stored = contents.rankings[ALL_LAYERS]
    pairs, logits, measured = stored.pairs, stored.logits, stored.measured
    asked = np.zeros(0, dtype=np.int32)
    if genes is not None:
        names = [genes] if isinstance(genes, str) else list(genes)
        asked = contents.genes.find_all(names)
        pairs = _pairs_around(contents, asked, nearest_pairs(scorer, asked, k))
        logits, measured = scorer.logits(pairs), contents.evidence.network.graph.contains(pairs)
    kept = sigmoid(np, logits) >= min_probability
    if kind is not None:
        kept &= measured == (kind == "measured")
    order = np.flatnonzero(kept)[best_first(pairs[kept], logits[kept], top)]
    pairs, logits = pairs[order], logits[order]
    is_whole = genes is None and top is None and kind is None and not min_probability
    shown = (
        np.arange(len(contents.genes)) if is_whole else np.unique(np.r_[asked, pairs.a, pairs.b])
    )
    return GeneGraph(contents, scorer, shown, asked, pairs, logits)


def _pairs_around(contents: Contents, asked: Array, nearest: Pairs) -> Pairs:
    """The `nearest` pairs, and each stored or recorded pair among their genes and the `asked`."""
    inside = np.zeros(len(contents.genes), dtype=bool)
    inside[asked] = inside[nearest.b] = True
    listed = contents.rankings[ALL_LAYERS].pairs, contents.evidence.network.edges
    among = [pairs[inside[pairs.a] & inside[pairs.b]] for pairs in listed]
    return Pairs.from_keys(np.unique(Pairs.join(np, [nearest.ordered(np), *among]).keys()))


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
