"""Writing a graph of genes for Cytoscape, Gephi, igraph and NDEx."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing
from gpu_starplast.report.export_cx2 import write_cx2
from gpu_starplast.report.export_graphml import write_graphml
from gpu_starplast.report.tables import write_text
from gpu_starplast.space.graphs import GeneGraph

Writer = Callable[[GeneGraph, Path], None]


def export_graph(graph: GeneGraph, path: str | Path) -> list[Path]:
    """Write in the format that the suffix names: .graphml, .cx2 or .sif. Gives the files written.

    SIF holds no attributes, so two tables of them are written beside it.
    """
    writers = graph_writers(path)
    with ExitStack() as together:
        for target, write in writers.items():
            write(graph, together.enter_context(replacing(target)))
    return list(writers)


def graph_writers(path: str | Path) -> dict[Path, Writer]:
    """By file. Also a way to refuse a bad path before the work that makes the graph."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"Cannot tell a format from {path}. End it in {', '.join(_FORMATS)}.")
    writers = {Path(f"{path}{ending}"): write for ending, write in _FORMATS[suffix].items()}
    for target in writers:
        check_writable(target)
    return writers


def _write_sif(graph: GeneGraph, path: Path) -> None:
    genes, edges, ends = graph.nodes["gene"], graph.edges, graph.ends
    if len(broken := genes[genes.str.contains("[\t\r\n]")]):
        raise InputError(f"SIF cannot hold the gene id {broken.iloc[0]!r}. Write .graphml instead.")
    lone = genes[~np.isin(np.arange(len(genes)), np.r_[ends.a, ends.b])]
    # Readers split at spaces unless there is a tab in the file, so lone genes end in one.
    lines = pd.concat(
        [edges["gene_a"] + "\t" + edges["kind"] + "\t" + edges["gene_b"], lone + "\t"]
    )
    path.write_bytes("".join((lines + "\n").tolist()).encode())


def _write_edge_table(graph: GeneGraph, path: Path) -> None:
    edges = graph.edges.copy()
    # The name that Cytoscape gives an edge of a SIF file, and matches imported tables on.
    edges.insert(0, "name", edges["gene_a"] + " (" + edges["kind"] + ") " + edges["gene_b"])
    write_text(edges, path)


def _write_node_table(graph: GeneGraph, path: Path) -> None:
    write_text(graph.nodes.drop(columns="gene"), path)


# By suffix, then by what is added to the file's name.
_FORMATS: dict[str, dict[str, Writer]] = {
    ".graphml": {"": write_graphml},
    ".cx2": {"": write_cx2},
    ".sif": {"": _write_sif, ".edges.tsv": _write_edge_table, ".nodes.tsv": _write_node_table},
}
