"""The `graph.npz` and `nodes.parquet` of a starplast or parascape installation."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpu_starplast.dataset.cells import as_text
from gpu_starplast.dataset.dataset import Kind
from gpu_starplast.errors import InputError
from gpu_starplast.io.files import members, reading
from gpu_starplast.io.manifest import Entry, Manifest, read_manifest, shipped_manifests
from gpu_starplast.io.numbers import is_numeric
from gpu_starplast.io.table import Table

# Columns that no catalogue lists, and that by their names count papers or a layer's edges.
_NOT_EVIDENCE = {
    "literature": r"n_(papers|publications|fulltext).*|lit_.*|attention.*",
    "derived": r"n_.*partners|n_holes|.*degree",
}


def nodes_beside(graph: Path) -> Path:
    """The gene table that belongs to a graph: `pf_nodes.parquet` for `pf_graph.npz`."""
    return graph.with_name(f"{graph.stem.removesuffix('graph')}nodes.parquet")


def layer_tables(graph: Path) -> list[Table]:
    """Each layer of a graph as a table of edges. Nothing is unpickled."""
    names = _layer_names(graph)
    with reading(graph), np.load(graph, allow_pickle=False) as arrays:
        try:
            ids = as_text(arrays["gene_ids"])
        except (KeyError, ValueError):  # absent, or stored as pickled objects
            with reading(nodes_beside(graph)):
                ids = as_text(pq.read_table(nodes_beside(graph), columns=["gene_id"]).column(0))
        tables = []
        for name in names:
            try:
                cells = {
                    f"gene_{end}": pa.DictionaryArray.from_arrays(arrays[f"{name}__{end}"], ids)
                    for end in "ab"
                }
                if f"{name}__w" in arrays:
                    cells["weight"] = pa.array(arrays[f"{name}__w"])
                tables.append(Table(f"{graph.name}, {name}", pa.table(cells), sheet=name))
            except (KeyError, ValueError, TypeError, IndexError) as error:
                raise InputError(f"{graph.name}: layer {name} is damaged ({error}).") from None
    return tables


def _layer_names(graph: Path) -> list[str]:
    with reading(graph), zipfile.ZipFile(graph) as archive:
        files = [member.filename for member in members(archive, graph.name)]
    names = sorted(name.removesuffix("__a.npy") for name in files if name.endswith("__a.npy"))
    if not names:
        raise InputError(f"{graph.name} is not a starplast graph: it has no NAME__a arrays.")
    return names


def layer_kinds() -> dict[str, Kind]:
    """The kinds of starplast's layers that are not measured."""
    layers = (layer for catalogue in _catalogues() for layer in catalogue.layers.items())
    return {name: entry["kind"] for name, entry in layers if "kind" in entry}


def installation_manifest(graph: Path) -> Manifest:
    """An installation's files, with the provenance that we know for their layers and columns."""
    nodes = nodes_beside(graph)
    with reading(nodes):
        schema = pq.read_schema(nodes)
    present = set(schema.names)

    def experiments_in(catalogue: Manifest) -> dict[str, Entry]:
        return {
            name: entry | {"columns": columns}
            for name, entry in catalogue.experiments.items()
            if (columns := [column for column in entry["columns"] if column in present])
        }

    catalogue = max(_catalogues(), key=lambda each: len(experiments_in(each)))
    experiments = experiments_in(catalogue)
    listed = {column for entry in experiments.values() for column in entry["columns"]}
    for column in (each.name for each in schema if is_numeric(each.type)):
        if column not in listed and not column.startswith("__index"):
            kinds = (kind for kind, name in _NOT_EVIDENCE.items() if re.fullmatch(name, column))
            kind = next(kinds, "measured")
            other = experiments.setdefault(f"other_{kind}", {"kind": kind, "columns": []})
            other["columns"].append(column)
    layers = {
        name: {**catalogue.layers.get(name, {}), "data": graph, "part": name}
        for name in _layer_names(graph)
    }
    known = {*layers, *experiments}
    for entry in (*layers.values(), *experiments.values()):
        # A source that has gone may live on under other column names, so those leave in its place.
        sources = (s if s in known else "other_measured" for s in entry.get("built_from", ()))
        entry["built_from"] = [source for source in dict.fromkeys(sources) if source in known]
    roles = {role: name for role, name in catalogue.genes.items() if name in present}
    return Manifest(graph.resolve().parent.name, {**roles, "data": nodes}, (), layers, experiments)


def _catalogues() -> list[Manifest]:
    return [read_manifest(path) for name, path in shipped_manifests().items() if "/" not in name]
