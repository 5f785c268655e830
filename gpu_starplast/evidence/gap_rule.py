"""How annotations and gene groups bear on a list of gaps."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.numerics.pairs import Pairs


@dataclass(frozen=True, eq=False)
class GapRule:
    """Sharing a compartment or a domain is no measured link, so such a pair is still a gap.

    Within one gene group it is not: that paralogs are alike is no news.
    """

    annotations: list[str]  # the layers of that kind
    groups: np.ndarray  # by gene

    @staticmethod
    def of(data: Dataset) -> "GapRule":
        names = [name for name, layer in data.layers.items() if layer.kind == "annotation"]
        return GapRule(names, data.genes.table["group"].to_numpy())

    def known_edges(self, evidence: Evidence) -> Array:
        """For each edge number, and for -1, whether the layers that may be read make it no gap."""
        network, backend, layers = evidence.network, evidence.backend, evidence.layers
        known = network.recorded([name for name in layers if name not in self.annotations])
        annotated = network.recorded([name for name in layers if name in self.annotations])
        numbers, groups = backend.xp.flatnonzero(annotated), backend.to_device(self.groups)
        known[numbers] |= groups[network.edges.a[numbers]] == groups[network.edges.b[numbers]]
        return known

    def themes(self, evidence: Evidence, with_annotations: bool, pairs: Pairs) -> np.ndarray:
        """Marks, with a row for each of these host pairs, what could make a gap list monotonous.

        That is being of one gene group and, if asked, each annotation layer. A measured layer's own
        list goes without those, since what it records may well be a shared domain.
        """
        network, backend = evidence.network, evidence.backend
        marks = [self.groups[pairs.a] == self.groups[pairs.b]]
        names = [name for name in evidence.layers if name in self.annotations]
        if with_annotations and names:
            edges = network.graph.edge_numbers(Pairs(*map(backend.to_device, (pairs.a, pairs.b))))
            rows = [network.strengths[network.layers.index(name)] for name in names]
            marks += [backend.to_host(row[edges] > 0) for row in rows]
        return np.column_stack(marks)
