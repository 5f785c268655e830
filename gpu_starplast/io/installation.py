"""A manifest for a starplast or parascape installation, with the provenance that we know."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from gpu_starplast.io.entries import ExperimentEntry, GenesEntry, LayerEntry, provenance
from gpu_starplast.io.formats.starplast import layer_names, nodes_beside
from gpu_starplast.io.manifest import Manifest, read_manifest, shipped_manifests
from gpu_starplast.io.tables.file import reading
from gpu_starplast.io.tables.numbers import is_numeric

# Columns that no shipped organism has, and that by their names count papers or a layer's edges.
_NOT_EVIDENCE = {
    "literature": r"n_(papers|publications|fulltext).*|lit_.*|attention.*",
    "derived": r"n_.*partners|n_holes|.*degree",
}


def installation_manifest(graph: Path) -> Manifest:
    """An installation's two files, described as the most similar shipped organism is."""
    nodes = nodes_beside(graph)
    with reading(nodes):
        schema = pq.read_schema(nodes)
    present = set(schema.names)

    def experiments_in(organism: Manifest) -> dict[str, ExperimentEntry]:
        return {
            name: replace(entry, columns=columns)
            for name, entry in organism.experiments.items()
            if (columns := tuple(each for each in entry.columns or () if each in present))
        }

    organisms = [read_manifest(p) for name, p in shipped_manifests().items() if "/" not in name]
    organism = max(organisms, key=lambda each: len(experiments_in(each)))
    experiments = experiments_in(organism)
    listed = {column for entry in experiments.values() for column in entry.columns or ()}
    others: dict = {}
    for column in (each.name for each in schema if is_numeric(each.type)):
        if column not in listed and not column.startswith("__index"):
            kinds = (kind for kind, name in _NOT_EVIDENCE.items() if re.fullmatch(name, column))
            others.setdefault(next(kinds, "measured"), []).append(column)
    for kind, columns in others.items():
        experiments[f"other_{kind}"] = ExperimentEntry(kind=kind, columns=tuple(columns))
    layers = {
        name: LayerEntry(
            data=graph, part=name, **provenance(organism.layers.get(name, LayerEntry()))
        )
        for name in layer_names(graph)
    }
    known = {*layers, *experiments}
    for entries in (layers, experiments):
        for name, entry in entries.items():
            # A source that is absent may be there under other column names, so those stand in.
            sources = dict.fromkeys(s if s in known else "other_measured" for s in entry.built_from)
            entries[name] = replace(entry, built_from=tuple(s for s in sources if s in known))  # type: ignore[assignment]
    roles = {
        role: column
        for role in ("id", "symbol", "description", "group")
        if (column := getattr(organism.genes, role)) in present
    }
    genes = GenesEntry(data=nodes, **roles)
    return Manifest(graph.resolve().parent.name, genes, (), layers, experiments)
