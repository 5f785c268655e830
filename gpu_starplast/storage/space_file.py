"""The saved space. docs/saved-space.md describes the format; change both together."""

import struct
from dataclasses import asdict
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
from gpu_starplast.errors import InputError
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
from gpu_starplast.storage.archive import read_archive, read_head, write_archive
from gpu_starplast.storage.contents import Contents, Ranking, SourceInfo
from gpu_starplast.storage.migrations import migrate
from gpu_starplast.storage.report import Report

FORMAT, VERSION = "gpu-starplast space", 3

# What zipfile, NumPy, Arrow and the code below raise on bytes that are not what was written.
_DAMAGE = (
    *(BadZipFile, EOFError, KeyError, MemoryError, NotImplementedError, OSError, RuntimeError),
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
        "shared_labels": evidence.labels,
        "rankings": {key: _stored_ranking(each) for key, each in contents.rankings.items()},
        "report": {"facts": report.facts, "notes": report.notes, "tables": report.tables},
    }
    with replacing(path) as scratch:
        write_archive(scratch, document)


def read_space(path: str | Path, *, mapped: bool) -> tuple[Contents, Report]:
    if not Path(path).is_file():
        raise InputError(
            f"There is no space at {path}. Make one with: gpu-starplast build DATASET -o my.space"
        )
    try:
        with Path(path).open("rb") as file:
            head = read_head(file)
            if head["format"] != FORMAT:
                raise BadZipFile("it holds something else")
            if head["format_version"] <= VERSION:
                return _restored(migrate(read_archive(file, mapped=mapped)))
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        message = f"{path} is damaged, or is not a saved space ({error}). Copy or build it again."
        raise InputError(message) from error
    raise InputError(
        f"{path} was saved by a newer gpu-starplast (format {head['format_version']}; this one "
        f"reads up to {VERSION}). Upgrade to open it."
    )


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


def _restored_ranking(stored: dict[str, Any]) -> Ranking:
    terms = {
        name: Fitted(np.array(part["coefficients"], dtype=float), TERMS[name].load(part["state"]))
        for name, part in stored["terms"].items()
    }
    model = Model(stored["intercept"], terms, stored["chance"] and Chance(**stored["chance"]))
    removed = tuple(Removal(**removal) for removal in stored["removed"])
    pairs = Pairs(stored["a"], stored["b"])
    return Ranking(model, removed, pairs, stored["logits"], stored["measured"])


def _restored(stored: dict[str, Any]) -> tuple[Contents, Report]:
    genes, layers = Genes(stored["genes"], stored["aliases"], stored["name"]), stored["network"]
    edges, graph = Pairs(layers["a"], layers["b"]), Graph(NumpyBackend(), **stored["graph"])
    weights = layers["weights"] and {k: EdgeWeights(**v) for k, v in layers["weights"].items()}
    network = Network(layers["layers"], layers["sizes"], edges, graph, layers["strengths"], weights)
    sources = {
        name: SourceInfo(**each | {key: tuple(each[key]) for key in ("built_from", "columns")})
        for name, each in stored["sources"].items()
    }
    contents = Contents(
        stored["name"],
        genes,
        stored["labels"].reindex(pd.RangeIndex(len(genes))),
        sources,
        Evidence(network, RankTable(**stored["table"]), stored["shared_labels"]),
        {key: _restored_ranking(each) for key, each in stored["rankings"].items()},
        stored["record"],
        stored["quiet"],
        {sets["name"]: GeneSets(**sets) for sets in stored["standards"]},
    )
    return contents, Report(**stored["report"])
