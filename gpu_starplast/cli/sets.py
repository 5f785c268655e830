"""The commands on sets of genes: modules, enrichment, and further members of a list."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import gpu_starplast as gs
from gpu_starplast.cli.answers import GeneFile, GeneNames
from gpu_starplast.cli.options import (
    LayerName,
    Output,
    SpaceFile,
    Threads,
    listed_genes,
    open_space,
)
from gpu_starplast.cli.output import check_not_input, check_output, emit, is_on_screen, say
from gpu_starplast.errors import InputError
from gpu_starplast.settings import MAX_FDR

if TYPE_CHECKING:
    import pandas as pd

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
    threads: Threads = None,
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
    loaded = open_space(space, layer)
    found, listed = loaded.modules(layer, resolution, sets=sets), listed_genes(loaded, names, genes)
    found = found.of(listed) if listed else found
    if output and is_export:
        say(f"Wrote {', '.join(map(str, gs.export_modules(found, output)))}.")
    else:
        is_overview = is_on_screen(output) and not listed
        rows = getattr(found, table or ("modules" if is_overview else "members"))
        emit(_evidence_once(rows) if is_on_screen(output) else rows, output)
    say(repr(found))


def _evidence_once(rows: "pd.DataFrame") -> "pd.DataFrame":
    """A terminal shows a module's evidence under its last row alone."""
    is_last = ~rows["module"].duplicated(keep="last")
    return rows.assign(top_evidence=rows["top_evidence"].where(is_last, ""))


def enrich(
    space: SpaceFile,
    names: GeneNames = None,
    genes: GeneFile = None,
    sets: SetFile = None,
    background: Annotated[
        Path | None,
        Option(help="A file of the genes that could have been listed, such as all those detected."),
    ] = None,
    max_fdr: Annotated[float, Option(help="List the sets up to this FDR; 1 lists all.")] = MAX_FDR,
    output: Output = None,
) -> None:
    """The known sets and labels that a gene list is enriched in."""
    check_output(output, genes, sets, background)
    loaded = open_space(space)
    found = loaded.enrich(
        listed_genes(loaded, names, genes),
        sets=sets,
        background=listed_genes(loaded, None, background) if background else None,
        max_fdr=max_fdr,
    )
    emit(_readable(found.sets) if is_on_screen(output) else found.sets, output)
    say(repr(found))


def _readable(sets: "pd.DataFrame") -> "pd.DataFrame":
    """The columns that fit a terminal. Small FDRs keep their digits."""
    shown = sets[["name", "source", "overlap", "size", "fold"]].round({"fold": 1})
    fdr = [f"{value:.1e}" for value in sets["fdr"]]
    return shown.assign(fold=shown["fold"].astype(str), fdr=fdr, listed_genes=sets["genes"])
