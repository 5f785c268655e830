"""What one model may read: everything permitted, or that less what a fold holds out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array, Backend, together
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.evidence.coordinates import Coordinates, coordinates_of
from gpu_starplast.evidence.guard import Removal, removed_names
from gpu_starplast.evidence.measurements import RankTable, rank_table
from gpu_starplast.evidence.network import Network, unite_layers
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.nearest import Cosines

# Labels whose being shared is a source, and the layers that would already say so.
SHARED_LABELS = {"orthogroup": ("orthogroup",), "pfam": ("pfam", "domain")}


@dataclass(frozen=True, eq=False)
class Evidence:
    network: Network
    table: RankTable
    labels: dict[str, Array]  # class codes by column, -1 where there is none
    removed: tuple[Removal, ...] = ()
    # When set, marks the edges of the graph in place of the layers: a lone network's own test.
    visible: Array | None = None

    @property
    def backend(self) -> Backend:
        return self.network.graph.backend

    @property
    def genes(self) -> int:
        return self.network.graph.genes

    def without(self, removals: Iterable[Removal]) -> "Evidence":
        return replace(self, removed=(*self.removed, *removals))

    @lazy
    def layers(self) -> list[str]:
        banned = removed_names(self.removed, "layer")
        return [layer for layer in self.network.layers if layer not in banned]

    def permits(self, columns: list[str]) -> np.ndarray:
        banned = removed_names(self.removed, "column")
        return np.array([column not in banned for column in columns], dtype=bool)

    @lazy
    def readable(self) -> np.ndarray:
        """Marks the table's columns that may be read."""
        return self.permits(self.table.columns)

    @lazy
    def graph(self) -> Graph:
        """The union of the layers that may be read."""
        if self.visible is not None:
            return self.network.graph.restricted(self.visible)
        if self.layers == self.network.layers:
            return self.network.graph
        return self.network.graph.restricted(self.network.recorded(self.layers))

    @lazy
    def cosines(self) -> Cosines:
        return self.table.cosines(self.backend, self.readable)

    @lazy
    def coordinates(self) -> Coordinates:
        return coordinates_of(self.backend, self.table, self.readable)

    @lazy
    def known(self) -> Array:
        """Whether there is anything to go on for each gene."""
        measured = self.table.measured
        if not self.readable.all():
            measured = measured & self.backend.to_device(self.readable)
        known = measured.any(axis=1)
        return known if known.all() else known | (self.graph.degrees > 0)


def gather_evidence(backend: Backend, data: Dataset, banned: list[Removal]) -> Evidence:
    """Move all that is not banned to the backend."""
    columns = removed_names(banned, "column")
    layers = {name.casefold() for name in data.layers}
    labels = {
        name: backend.to_device(pd.factorize(column)[0].astype(np.int32))
        for name, column in data.labels.items()
        if name not in columns
        and name.casefold() in SHARED_LABELS
        and layers.isdisjoint(SHARED_LABELS[name.casefold()])
    }
    network, table = together(
        backend,
        partial(unite_layers, backend, data, removed_names(banned, "layer")),
        partial(rank_table, backend, data, columns),
    )
    return Evidence(network, table, labels)
