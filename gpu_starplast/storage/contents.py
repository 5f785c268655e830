"""What a space holds, apart from its report."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.dataset.dataset import Dataset, Experiment, Kind, Layer
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.gap_rule import GapRule
from gpu_starplast.evidence.guard import Removal
from gpu_starplast.evidence.low_coverage import quiet_genes
from gpu_starplast.model.model import ALL_LAYERS as ALL_LAYERS
from gpu_starplast.model.model import Model
from gpu_starplast.names import find_name
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.storage.literature import LiteratureLayer, literature_layers


@dataclass(frozen=True)
class SourceInfo:
    """A layer or an experiment as the dataset declared it, whether or not it was permitted."""

    is_layer: bool
    title: str
    citation: str
    kind: Kind
    built_from: tuple[str, ...]
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Ranking:
    """A calibrated model, what it may not read, and the pairs that the search kept for it."""

    model: Model
    removed: tuple[Removal, ...]
    pairs: Pairs  # sorted, the lower gene first
    logits: Array
    measured: Array  # whether any layer records the pair


@dataclass(frozen=True, eq=False)
class Contents:
    name: str
    genes: Genes
    labels: pd.DataFrame
    sources: dict[str, SourceInfo]
    evidence: Evidence
    rankings: dict[str, Ranking]  # by layer, and `ALL_LAYERS`
    record: dict[str, Any]  # version, backend, settings, checksums, seconds
    found_quiet: Array | None = None  # spares working `quiet` out again
    standards: dict[str, GeneSets] = field(default_factory=dict)
    literature: dict[str, LiteratureLayer] = field(default_factory=dict)  # none in old spaces
    # Whether the search counted annotated pairs as gaps, as that of old spaces did not.
    searched_annotated: bool = True

    @staticmethod
    def of(
        data: Dataset,
        evidence: Evidence,
        rankings: dict[str, Ranking],
        record: dict[str, Any],
        quiet: Array | None,
    ) -> "Contents":
        """On the host: queries are small, so they run on the CPU whatever built the space."""
        evidence, rankings, quiet = _moved((evidence, rankings, quiet), evidence.backend, {})
        sources = describe_sources(data)
        return Contents(
            data.name,
            replace(data.genes, organism=data.name),
            data.labels,
            sources,
            evidence,
            rankings,
            record,
            quiet,
            data.standards,
            literature_layers(data),
        )

    @lazy
    def quiet(self) -> Array:
        """Marks the silent and thinly measured genes."""
        if self.found_quiet is not None:
            return self.found_quiet
        return quiet_genes(self.evidence.backend, self.evidence.table)

    @lazy
    def gap_rule(self) -> GapRule:
        names = [name for name, source in self.sources.items() if source.kind == "annotation"]
        return GapRule(names, self.genes.table["group"].to_numpy())

    def title(self, source: str) -> str:
        return title_of(self.sources, source)

    def citation(self, source: str) -> str:
        return self.sources[source].citation if source in self.sources else ""

    def to_dataset(self, *, with_values: bool = True) -> Dataset:
        """Ranks stand for weights and values. What the guard took out is declared, but empty."""
        network, table = self.evidence.network, self.evidence.table
        strengths = dict(zip(network.layers, network.strengths, strict=True))
        layers, experiments = {}, {}
        for name, source in self.sources.items():
            declared: dict[str, Any] = {
                "title": source.title,
                "kind": source.kind,
                "built_from": source.built_from,
            }
            if source.is_layer:
                row = strengths.get(name, np.zeros(0))
                edges, weights = network.edges[np.flatnonzero(row)], row[row > 0].astype(float)
                layers[name] = Layer(name, edges.a, edges.b, weights, **declared)
            else:
                experiments[name] = Experiment(
                    name, source.columns, source=source.citation, **declared
                )
        values = pd.DataFrame()
        if with_values:
            ranks = np.where(table.measured, table.ranks, np.nan)
            values = pd.DataFrame(ranks, columns=table.columns)
        return Dataset(
            self.name,
            self.genes,
            layers,
            experiments,
            values,
            self.labels,
            (),
            self.record["checksums"],
        )


def describe_sources(data: Dataset) -> dict[str, SourceInfo]:
    layers = {
        name: SourceInfo(True, each.title or name, each.source, each.kind, each.built_from, ())
        for name, each in data.layers.items()
    }
    return layers | {
        name: SourceInfo(
            False, each.title or name, each.source, each.kind, each.built_from, each.columns
        )
        for name, each in data.experiments.items()
    }


def title_of(sources: dict[str, SourceInfo], source: str) -> str:
    return sources[source].title if source in sources else source.replace("_", " ")


def choose_layer(asked: str, layers: Iterable[str]) -> str:
    """The layer of this name, in any letter case."""
    layers = list(layers)
    if (found := find_name(asked, layers)) is None:
        raise InputError(
            f"{asked!r} is not a measured layer or a standard that can be predicted here. "
            f"Choose from {', '.join(layers)}."
        )
    return found


def _moved(held: Any, backend: Backend, done: dict[int, Any]) -> Any:
    """A copy of nested containers with NumPy's arrays and backend, and no caches."""
    if id(held) in done:
        return done[id(held)]
    copy: Any = held
    if held is backend:
        copy = NumpyBackend()
    elif isinstance(held, backend.xp.ndarray):
        copy = backend.to_host(held)
    elif isinstance(held, tuple):
        copy = tuple(_moved(value, backend, done) for value in held)
    elif isinstance(held, dict):
        copy = {key: _moved(value, backend, done) for key, value in held.items()}
    elif is_dataclass(held) and not isinstance(held, type | Removal):
        copy = type(held)(*(_moved(getattr(held, f.name), backend, done) for f in fields(held)))
    done[id(held)] = copy
    return copy
