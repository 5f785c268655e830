"""Writing a graph of genes for Cytoscape, Gephi, igraph and NDEx."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing
from gpu_starplast.queries.graphs import GeneGraph
from gpu_starplast.queries.modules.result import Modules
from gpu_starplast.report import lines
from gpu_starplast.report.export_cx2 import cx2
from gpu_starplast.report.export_gmt import gmt
from gpu_starplast.report.export_graphml import graphml
from gpu_starplast.report.tables import separated

Writer = Callable[[GeneGraph], Iterator[bytes]]


def export_graph(graph: GeneGraph, path: str | Path) -> list[Path]:
    """Write a graph for other tools. A failure leaves earlier files whole.

    Parameters
    ----------
    graph : GeneGraph
        From `Space.graph`.
    path : str or Path
        Its suffix names the format: .graphml, .cx2 or .sif.

    Returns
    -------
    list of Path
        The files written. SIF holds no attributes, so two tables of them are written beside it.
    """
    writers = graph_writers(path)
    with ExitStack() as together:
        for target, write in writers.items():
            lines.write_blocks(together.enter_context(replacing(target)), write(graph))
    return list(writers)


def export_modules(modules: Modules, path: str | Path) -> list[Path]:
    """Write modules as gene sets, or as a graph for Cytoscape.

    Parameters
    ----------
    modules : Modules
        From `Space.modules`.
    path : str or Path
        Its suffix names the format: .gmt, .graphml, .cx2 or .sif.

    Returns
    -------
    list of Path
        The files written.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in MODULE_SUFFIXES:
        raise InputError(
            f"Cannot tell a format from {path}. End it in {', '.join(MODULE_SUFFIXES)}."
        )
    check_writable(path)
    if suffix != ".gmt":
        return export_graph(modules.graph(), path)
    with replacing(path) as scratch:
        lines.write_blocks(scratch, gmt(modules.members))
    return [Path(path)]


def graph_writers(path: str | Path) -> dict[Path, Writer]:
    """Each file's writer. Commands call it early, to refuse a bad path before long work."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"Cannot tell a format from {path}. End it in {', '.join(_FORMATS)}.")
    writers = {Path(f"{path}{ending}"): write for ending, write in _FORMATS[suffix].items()}
    for target in writers:
        check_writable(target)
    return writers


def _sif(graph: GeneGraph) -> Iterator[bytes]:
    genes = graph.nodes["gene"]
    if len(broken := genes[genes.str.contains("[\t\r\n]")]):
        raise InputError(f"SIF cannot hold the gene id {broken.iloc[0]!r}. Write .graphml instead.")
    lone = genes[~np.isin(graph.genes, np.r_[graph.pairs.a, graph.pairs.b])]
    yield from lines.render_blocks(graph.edges[["gene_a", "kind", "gene_b"]], _sif_lines)
    # Readers split at spaces unless there is a tab in the file, so lone genes end in one.
    yield from lines.render_blocks(lone.to_frame().assign(nothing=""), _sif_lines)


def _sif_lines(rows: pd.DataFrame) -> pa.Array:
    *others, last = (lines.cell_texts(column) for _, column in rows.items())
    return lines.join(*others, lines.join(last, "\n"), between="\t")


def _edge_table(graph: GeneGraph) -> Iterator[bytes]:
    edges = graph.edges.copy(deep=False)
    # The name that Cytoscape gives an edge of a SIF file, and matches imported tables on.
    edges.insert(0, "name", edges["gene_a"] + " (" + edges["kind"] + ") " + edges["gene_b"])
    return separated(edges)


def _node_table(graph: GeneGraph) -> Iterator[bytes]:
    return separated(graph.nodes.drop(columns="gene"))


# For each suffix, the files to write: what is appended to the path, and the writer.
_FORMATS: dict[str, dict[str, Writer]] = {
    ".graphml": {"": graphml},
    ".cx2": {"": cx2},
    ".sif": {"": _sif, ".edges.tsv": _edge_table, ".nodes.tsv": _node_table},
}
MODULE_SUFFIXES = (".gmt", *_FORMATS)
