"""The commands on sets of genes: modules, enrichment, and further members of a list."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import gpu_starplast as gs
from gpu_starplast.cli.answers import GeneFile, GeneNames, listed_genes
from gpu_starplast.cli.options import LayerName, SpaceFile, open_space
from gpu_starplast.cli.output import check_not_input, check_output, emit, is_on_screen, say
from gpu_starplast.errors import InputError

SetFile = Annotated[
    Path | None, Option("--sets", help="Gene sets to use in place of those in the space.")
]


def modules(
    space: SpaceFile,
    names: GeneNames = None,
    genes: GeneFile = None,
    layer: LayerName = None,
    resolution: Annotated[
        float, Option(help="Below 1 gives larger modules, and above 1 smaller ones.")
    ] = 1.0,
    sets: SetFile = None,
    table: Annotated[
        Literal["members", "modules"] | None,
        Option(
            help="A row a member, or a row a module. A terminal shows the latter for all genes."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A table: .csv, .tsv, .parquet, .json or .xlsx. Gene sets: .gmt. "
            "Cytoscape: .cx2, .graphml or .sif.",
        ),
    ] = None,
) -> None:
    """Cut the space into complexes. With genes, give only their modules."""
    from gpu_starplast.report.export import MODULE_SUFFIXES

    is_export = output is not None and output.suffix.lower() in MODULE_SUFFIXES
    if output and is_export:
        check_not_input(output, genes, sets)
        if table:
            raise InputError(f"{output.suffix} is no table. Leave out --table, or write a .csv.")
    else:
        check_output(output, genes, sets)
    found, listed = (
        open_space(space).modules(layer, resolution, sets=sets),
        listed_genes(names, genes),
    )
    found = found.of(listed) if listed else found
    if output and is_export:
        say(f"Wrote {', '.join(map(str, gs.export_modules(found, output)))}.")
    else:
        is_overview = is_on_screen(output) and not listed
        emit(getattr(found, table or ("modules" if is_overview else "members")), output)
    say(repr(found))
