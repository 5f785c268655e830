"""The commands that take a space to an answer: gene sets, labels and other tools."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gpu_starplast.cli.options import (
    LayerName,
    Output,
    PairKind,
    SpaceFile,
    Threads,
    listed_genes,
    open_space,
)
from gpu_starplast.cli.output import check_not_input, check_output, emit, progress, say
from gpu_starplast.errors import InputError

GeneNames = Annotated[list[str] | None, Argument(metavar="GENE", help="Ids, symbols or aliases.")]
GeneFile = Annotated[
    Path | None, Option("--genes", help="A file that lists genes, or a table with a gene column.")
]


def expand(
    space: SpaceFile,
    names: GeneNames = None,
    genes: GeneFile = None,
    top: Annotated[int, Option(help="Candidates to list.")] = 50,
    table: Annotated[
        Literal["candidates", "members", "sources", "unused", "summary"],
        Option(help="The table to give."),
    ] = "candidates",
    layer: LayerName = None,
    output: Output = None,
) -> None:
    """Likely further members of a gene list, and how well the list finds its own members."""
    check_output(output, genes)
    loaded = open_space(space, layer)
    found = loaded.expand(listed_genes(loaded, names, genes), top, layer=layer)
    emit(found.summary() if table == "summary" else getattr(found, table), output)
    say(repr(found))


def annotate(
    space: SpaceFile,
    label: Annotated[str, Option(help="A text column of the dataset, such as compartment.")],
    names: GeneNames = None,
    genes: GeneFile = None,
    table: Annotated[
        Literal["calls", "votes", "per_class", "reliability", "held_out", "removed", "summary"],
        Option(help="The table to give. Calls and votes are of the genes given, if any."),
    ] = "calls",
    output: Output = None,
    threads: Threads = None,
) -> None:
    """Call a label for unlabelled genes by a vote of neighbours, and test such calls."""
    from gpu_starplast.queries.gene_list import describe_unused

    check_output(output, genes)
    loaded = open_space(space)
    listed = listed_genes(loaded, names, genes)
    if listed and table not in ("calls", "votes"):
        raise InputError(f"The {table} table is of all genes. Leave out the genes or --table.")
    with progress() as tell:
        tell(f"calling {label}")
        found = loaded.annotate(label)
    unused = found.unused(listed)
    skipped = set(unused["name"])
    usable = [name for name in listed if name not in skipped]
    emit(getattr(found, table)(usable) if listed else getattr(found, table)(), output)
    say("\n".join([*describe_unused(unused), repr(found)]))


def export(
    space: SpaceFile,
    output: Annotated[Path, Option("--output", "-o", help="A .graphml, .cx2 or .sif file.")],
    names: GeneNames = None,
    genes: GeneFile = None,
    k: Annotated[int, Option("-k", help="Neighbours to take with each gene given.")] = 10,
    top: Annotated[int | None, Option(help="Only the most probable pairs.")] = None,
    kind: PairKind = None,
    min_probability: Annotated[float, Option(help="Only pairs at least this probable.")] = 0.0,
    threads: Threads = None,
    layer: LayerName = None,
) -> None:
    """Write the space, or the part around some genes, for Cytoscape and other tools."""
    from gpu_starplast.report.export import export_graph, graph_writers

    graph_writers(output)
    check_not_input(output, genes)
    loaded = open_space(space, layer)
    graph = loaded.graph(
        listed_genes(loaded, names, genes) or None,
        k=k,
        top=top,
        kind=kind,
        min_probability=min_probability,
        layer=layer,
    )
    written = ", ".join(map(str, export_graph(graph, output)))
    say(f"Wrote {len(graph.genes):,} genes and {len(graph.pairs):,} pairs to {written}.")
