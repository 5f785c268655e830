"""The `graph.npz` of a starplast or parascape installation."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpu_starplast.dataset.cells import as_text
from gpu_starplast.dataset.dataset import Kind
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format, has_suffix
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import (
    EdgeList,
    KnownGenes,
)
from gpu_starplast.io.formats.edge_list import read_edge_list
from gpu_starplast.io.tables.file import File, members, reading
from gpu_starplast.io.tables.table import RawTable

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("compartment", "domain", "orthogroup"), "annotation"),
    **dict.fromkeys(("comention", "comention_ft"), "literature"),
    **dict.fromkeys(("structural_hole", "unwritten_interaction"), "derived"),
}


def nodes_beside(graph: Path) -> Path:
    """The gene table that belongs to a graph: `pf_nodes.parquet` for `pf_graph.npz`."""
    return graph.with_name(f"{graph.stem.removesuffix('graph')}nodes.parquet")


def _load(file: File, origin: str) -> list[RawTable]:
    """Each layer of a graph as a table of edges. Nothing is unpickled."""
    graph, names = file.path, layer_names(file.path)
    with np.load(graph, allow_pickle=False) as arrays:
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
                tables.append(RawTable(f"{graph.name}, {name}", pa.table(cells), sheet=name))
            except (KeyError, ValueError, TypeError, IndexError) as error:
                raise InputError(f"{graph.name}: layer {name} is damaged ({error}).") from None
    return [table for table in tables if len(table)]


def layer_names(graph: Path) -> list[str]:
    """The layers that a graph holds."""
    with reading(graph), zipfile.ZipFile(graph) as archive:
        files = [member.filename for member in members(archive, graph.name)]
    names = sorted(name.removesuffix("__a.npy") for name in files if name.endswith("__a.npy"))
    if not names:
        raise InputError(f"{graph.name} is not a starplast graph: it has no NAME__a arrays.")
    return names


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    (edges,) = read_edge_list(table, EdgeOptions(stronger="signed"), known)
    return [replace(edges, kind=_KINDS.get(table.sheet, "measured"), choices={})]


STARPLAST = Format(
    name="starplast",
    title="starplast's graph",
    holds="edges",
    claims=has_suffix(".npz"),
    load=_load,
    read=_read,
)
