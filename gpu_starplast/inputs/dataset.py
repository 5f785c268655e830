"""A checked dataset: what every reader makes and the pipeline reads."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpu_starplast.inputs.genes import Genes

Kind = Literal["measured", "annotation", "literature", "derived"]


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
    experiment, a label to at most one. Layers and experiments have distinct names, and
    `built_from` names only those.
    """

    name: str
    genes: Genes
    layers: dict[str, Layer]
    experiments: dict[str, Experiment]
    measurements: pd.DataFrame  # floats, NaN where missing
    labels: pd.DataFrame  # text, missing where a gene has none
    notes: tuple[str, ...] = ()  # what was read, merged and left out
    checksums: dict[str, str] = field(default_factory=dict)  # by file name
