"""The commands that take a space to an answer: gene sets, labels and other tools."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gpu_starplast as gs
from gpu_starplast.cli.options import SpaceFile
from gpu_starplast.cli.output import say

GeneNames = Annotated[
    list[str] | None, Argument(metavar="[GENE...]", help="Ids, symbols or aliases.")
]
GeneFile = Annotated[
    Path | None, Option("--genes", help="A file that lists genes, or a table with a gene column.")
]


def export(
    space: SpaceFile,
    output: Annotated[Path, Option("--output", "-o", help="A .graphml, .cx2 or .sif file.")],
    names: GeneNames = None,
    genes: GeneFile = None,
    k: Annotated[int, Option("-k", help="Neighbours to take with each gene given.")] = 10,
    top: Annotated[int | None, Option(help="Only the most probable pairs.")] = None,
    kind: Annotated[str | None, Option(help="Only measured or only inferred pairs.")] = None,
    min_probability: Annotated[float, Option(help="Only pairs at least this probable.")] = 0.0,
) -> None:
    """Write the space, or the part around some genes, for Cytoscape and other tools."""
    from gpu_starplast.report.export import export_graph, graph_writers

    graph_writers(output)
    graph = gs.load_space(space).graph(
        _listed(names, genes) or None, k=k, top=top, kind=kind, min_probability=min_probability
    )
    written = ", ".join(map(str, export_graph(graph, output)))
    say(f"Wrote {len(graph.genes):,} genes and {len(graph.pairs):,} pairs to {written}.")


def _listed(names: list[str] | None, file: Path | None) -> list[str]:
    if not file:
        return names or []
    from gpu_starplast.inputs.pairs import read_gene_list

    return [*(names or []), *read_gene_list(file)]
