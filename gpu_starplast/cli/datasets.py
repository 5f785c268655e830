"""The commands that prepare a dataset without building it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gpu_starplast as gs
from gpu_starplast.cli.options import (
    BackendName,
    DatasetName,
    Edges,
    Known,
    Output,
    Tables,
    Threads,
)
from gpu_starplast.cli.output import check_output, emit, say
from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing


def init(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="Networks and tables of genes.")
    ] = None,
    edges: Edges = None,
    tables: Tables = None,
    known: Known = None,
    extends: Annotated[
        str | None, Option(metavar="DATASET", help="Add the files to this dataset.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="The manifest.")] = Path("dataset.toml"),
    force: Annotated[bool, Option("--force", help="Replace a manifest that exists.")] = False,
) -> None:
    """Write a manifest for your files, to edit and then build."""
    check_writable(output)
    if output.exists() and not force:
        raise InputError(f"{output} exists. Choose another with -o, or add --force to replace it.")
    if not (files or edges or tables or known):
        raise InputError("Name the files, as in: gpu-starplast init ppi.tsv screens.xlsx")
    from gpu_starplast.io.drafting import draft_manifest, holds_edges
    from gpu_starplast.io.loading import refuse_overwriting

    edges, tables = list(edges or ()), list(tables or ())
    for path in files or ():
        network = holds_edges(path)
        (edges if network else tables).append(path)
        say(f"{path}: {'a network' if network else 'a table of genes'}.")
    refuse_overwriting(output, extends, edges, tables, known)
    text, notes = draft_manifest(
        output.parent, dataset=extends, edges=edges, tables=tables, known=known or ()
    )
    with replacing(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
    for note in notes:
        say(f"Note: {note}")
    say(f"Wrote {output}. Fill in built_from, then run: gpu-starplast check {output}")


def check(
    dataset: DatasetName = None,
    edges: Edges = None,
    tables: Tables = None,
    known: Known = None,
    backend: BackendName = "auto",
    output: Output = None,
    threads: Threads = None,
) -> None:
    """Show what was read, merged and left out, and why."""
    from gpu_starplast.io.loading import refuse_overwriting

    check_output(output)
    refuse_overwriting(output, dataset, edges, tables, known)
    data = gs.load_dataset(
        dataset, edges=edges or (), tables=tables or (), known=known, backend=backend
    )
    emit(data.overview(), output)
    labels = list(data.labels.columns)
    say(
        f"\n{data.name}: {len(data.genes):,} genes in {data.genes.table['group'].nunique():,} "
        f"groups, {len(data.layers):,} layers, {data.measurements.shape[1]:,} measurements."
    )
    if labels:
        say(f"Labels: {', '.join(labels)}.")
    for note in data.notes or ["nothing was merged or left out."]:
        say(f"Note: {note}")
