"""A checked dataset: what every reader makes and the pipeline reads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.dataset.genes import Genes

Kind = Literal["measured", "annotation", "literature", "derived"]
# What was done to a file's weights to make the larger one the stronger.
WeightScale = Literal["plain", "absolute", "negated", "minus_log10"]


@dataclass(frozen=True, eq=False)
class Layer:
    """One network. Edges are distinct gene numbers with `a < b`, sorted by `(a, b)`."""

    name: str
    a: NDArray[np.int32]
    b: NDArray[np.int32]
    weights: NDArray[np.float64]  # finite; larger is stronger
    title: str = ""
    kind: Kind = "measured"
    built_from: tuple[str, ...] = ()
    source: str = field(default="", kw_only=True)  # whom to credit
    weight_column: str = ""
    weight_scale: WeightScale = "plain"

    def __len__(self) -> int:
        return len(self.a)


@dataclass(frozen=True)
class Experiment:
    """Columns, numeric or text, that come from one study and are held out together."""

    name: str
    columns: tuple[str, ...]
    title: str = ""
    source: str = ""
    kind: Kind = "measured"
    built_from: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Genes numbered by sorted id, with their layers and tables.

    Row `i` of `measurements` and of `labels` is gene `i`. Every measurement belongs to exactly one
    experiment, a label to at most one. Layers, experiments and standards have distinct names,
    and `built_from` names only layers and experiments.
    """

    name: str
    genes: Genes
    layers: dict[str, Layer]
    experiments: dict[str, Experiment]
    measurements: pd.DataFrame  # floats, NaN where missing
    labels: pd.DataFrame  # text, missing where a gene has none
    notes: tuple[str, ...] = ()  # what was read, merged and left out
    checksums: dict[str, str] = field(default_factory=dict)  # by file name
    standards: dict[str, GeneSets] = field(default_factory=dict)  # targets, never evidence

    from_frames: ClassVar[Callable[..., "Dataset"]]  # defined beside the readers, in io.loading

    def overview(self) -> pd.DataFrame:
        """A row for each layer, experiment and standard, with its kind, size and sources."""
        rows: list[tuple] = []
        for name, layer in self.layers.items():
            linked = np.zeros(len(self.genes), bool)
            linked[layer.a] = linked[layer.b] = True
            sources = ", ".join(layer.built_from)
            rows.append((name, "layer", layer.kind, linked.sum(), len(layer), 0, sources, 0))
        filled = pd.concat([self.measurements.notna(), self.labels.notna()], axis=1)
        for name, each in self.experiments.items():
            covered = filled[list(each.columns)].to_numpy().any(axis=1).sum()
            sources = ", ".join(each.built_from)
            rows.append((name, "experiment", each.kind, covered, 0, len(each.columns), sources, 0))
        for name, sets in self.standards.items():
            members = np.count_nonzero(np.bincount(sets.members))
            rows.append((name, "standard", "standard", members, 0, 0, "", len(sets)))
        return pd.DataFrame(
            rows,
            columns=["name", "type", "kind", "genes", "edges", "columns", "built_from", "sets"],
        )

    def __repr__(self) -> str:
        counts = {
            "genes": len(self.genes),
            "layers": len(self.layers),
            "edges": sum(map(len, self.layers.values())),
            "experiments": len(self.experiments),
            "measurements": self.measurements.shape[1],
            "labels": self.labels.shape[1],
            "standards": len(self.standards),
            "notes": len(self.notes),
        }
        return f"Dataset({self.name!r}, {', '.join(f'{k}={n}' for k, n in counts.items())})"
