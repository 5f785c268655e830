"""The saved space. docs/saved-space.md describes the format; change both together."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.dataset.edge_weights import EdgeWeights
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError, StarplastError
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.guard import Removal
from gpu_starplast.evidence.measurements import RankTable
from gpu_starplast.evidence.network import Network
from gpu_starplast.evidence.terms.base import Fitted
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.files import replacing
from gpu_starplast.model.chance import Chance
from gpu_starplast.model.model import Model
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.storage.archive import Archive, write_archive
from gpu_starplast.storage.contents import Contents, Ranking, SourceInfo
from gpu_starplast.storage.deferred import at_once, deferred
from gpu_starplast.storage.literature import LiteratureLayer
from gpu_starplast.storage.migrations import migrate
from gpu_starplast.storage.report import Report

FORMAT, VERSION = "gpu-starplast space", 3

# What zipfile, NumPy, Arrow and the code below raise on bytes that are not what was written.
_DAMAGE = (
    *(BadZipFile, EOFError, KeyError, NotImplementedError, OSError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, ValueError, struct.error),
)


def write_space(path: str | Path, contents: Contents, report: Report) -> None:
    evidence, network = contents.evidence, contents.evidence.network
    graph = network.graph
    weights = {layer: vars(each) for layer, each in (network.weights or {}).items()}
    document = {
        "format": FORMAT,
        "format_version": VERSION,
        "name": contents.name,
        "record": contents.record,
        "genes": contents.genes.table,
        "aliases": contents.genes.aliases,
        "labels": contents.labels,
        "sources": {name: asdict(source) for name, source in contents.sources.items()},
        "network": {
            "layers": network.layers,
            "sizes": network.sizes,
            "a": network.edges.a,
            "b": network.edges.b,
            "strengths": network.strengths,
            "weights": weights or None,
        },
        "graph": {"offsets": graph.offsets, "partners": graph.partners, "edges": graph.edges},
        "table": {
            "columns": evidence.table.columns,
            "experiments": evidence.table.experiments,
            "ranks": evidence.table.ranks,
            "measured": evidence.table.measured,
            "zero_ranks": evidence.table.zero_ranks,
            "raw": evidence.table.raw,
        },
        "quiet": contents.quiet,
        "standards": [vars(sets) for sets in contents.standards.values()],
        "literature": {
            name: {"a": each.edges.a, "b": each.edges.b, "weights": vars(each.weights)}
            for name, each in contents.literature.items()
        },
        "searched_annotated": contents.searched_annotated,
        "shared_labels": evidence.labels,
        "rankings": {key: _stored_ranking(each) for key, each in contents.rankings.items()},
        "report": {"facts": report.facts, "notes": report.notes, "tables": report.tables},
    }
    with replacing(path) as scratch:
        write_archive(scratch, document)


def read_space(path: str | Path, *, mapped: bool) -> tuple[Contents, Report]:
    """With `mapped`, each part of the contents is read when it is first used."""
    if not Path(path).is_file():
        raise InputError(
            f"There is no space at {path}. Make one with: gpu-starplast build DATASET -o my.space"
        )
    with _explaining_failures(path):
        archive = Archive(Path(path))
        stored = archive.document()
        if stored["format"] != FORMAT:
            raise BadZipFile("it holds something else")
        if stored["format_version"] > VERSION:
            raise InputError(
                f"{path} was saved by a newer gpu-starplast (format {stored['format_version']}; "
                f"this one reads up to {VERSION}). Upgrade to open it."
            )
        if not mapped:
            stored = archive.read(stored)
            archive.close()
        stored = migrate(stored, archive.read)
        contents = _Restorer(path, archive, deferred if mapped else at_once).contents(stored)
        return contents, Report(**archive.read(stored["report"]))


@contextmanager
def _explaining_failures(path: str | Path) -> Iterator[None]:
    try:
        yield
    except StarplastError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, was written over while it was read, or is not a saved space "
            f"({error}). Try again; if that fails, copy or build it again."
        ) from error


def _stored_ranking(ranking: Ranking) -> dict[str, Any]:
    return {
        "intercept": ranking.model.intercept,
        "terms": {
            name: {
                "coefficients": part.coefficients.tolist(),
                "state": TERMS[name].save(part.state),
            }
            for name, part in ranking.model.terms.items()
        },
        "chance": ranking.model.chance and vars(ranking.model.chance),
        "removed": [asdict(removal) for removal in ranking.removed],
        "a": ranking.pairs.a,
        "b": ranking.pairs.b,
        "logits": ranking.logits,
        "measured": ranking.measured,
    }


@dataclass(frozen=True)
class _Restorer:
    """Makes the contents from the document. Each field is a part of it, and a way to convert it."""

    path: str | Path
    archive: Archive
    make: Callable[..., Any]  # `deferred` or `at_once`

    def contents(self, stored: dict[str, Any]) -> Contents:
        genes = Genes(*self.archive.read([stored[key] for key in ("genes", "aliases", "name")]))
        rankings = {key: self._ranking(each) for key, each in stored["rankings"].items()}
        evidence = self._evidence(stored)
        return self.make(
            Contents,
            **self._plain(stored, "name", "record", "searched_annotated"),
            genes=lambda: genes,
            labels=self._loader(stored["labels"], lambda x: x.reindex(pd.RangeIndex(len(genes)))),
            sources=self._loader(stored["sources"], _by_name(_source)),
            evidence=lambda: evidence,
            rankings=lambda: rankings,
            found_quiet=self._loader(stored["quiet"]),
            standards=self._loader(
                stored["standards"], lambda each: {x["name"]: GeneSets(**x) for x in each}
            ),
            literature=self._loader(stored["literature"], _by_name(_literature_layer)),
        )

    def _evidence(self, stored: dict[str, Any]) -> Evidence:
        layers = stored["network"]
        network = self.make(
            Network,
            **self._plain(layers, "layers", "sizes", "strengths"),
            edges=self._pairs(layers),
            graph=self._loader(stored["graph"], lambda each: Graph(NumpyBackend(), **each)),
            weights=self._loader(layers["weights"], _by_name(lambda each: EdgeWeights(**each))),
        )
        table = self.make(RankTable, **self._plain(stored["table"], *stored["table"]))
        return Evidence(network, table, self.archive.read(stored["shared_labels"]))

    def _ranking(self, stored: dict[str, Any]) -> Ranking:
        model = self.make(
            Model,
            **self._plain(stored, "intercept"),
            terms=self._loader(stored["terms"], _terms),
            chance=self._loader(stored["chance"], lambda each: Chance(**each)),
        )
        return self.make(
            Ranking,
            **self._plain(stored, "logits", "measured"),
            model=lambda: model,
            removed=self._loader(stored["removed"], lambda each: tuple(Removal(**x) for x in each)),
            pairs=self._pairs(stored),
        )

    def _pairs(self, stored: dict[str, Any]) -> Callable[[], Pairs]:
        return self._loader([stored["a"], stored["b"]], lambda ends: Pairs(*ends))

    def _plain(self, stored: dict[str, Any], *keys: str) -> dict[str, Callable[[], Any]]:
        return {key: self._loader(stored[key]) for key in keys}

    def _loader(self, part: Any, convert: Callable[[Any], Any] = lambda x: x) -> Callable[[], Any]:
        def load() -> Any:
            with _explaining_failures(self.path):
                return None if part is None else convert(self.archive.read(part))

        return load


def _by_name(convert: Callable[[Any], Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    return lambda stored: {name: convert(each) for name, each in stored.items()}


def _terms(stored: dict[str, Any]) -> dict[str, Fitted]:
    return {
        name: Fitted(np.array(part["coefficients"], dtype=float), TERMS[name].load(part["state"]))
        for name, part in stored.items()
    }


def _source(stored: dict[str, Any]) -> SourceInfo:
    lists: dict[str, Any] = {key: tuple(stored[key]) for key in ("built_from", "columns")}
    return SourceInfo(**stored | lists)


def _literature_layer(stored: dict[str, Any]) -> LiteratureLayer:
    return LiteratureLayer(Pairs(stored["a"], stored["b"]), EdgeWeights(**stored["weights"]))
