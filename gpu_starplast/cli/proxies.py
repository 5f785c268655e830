"""The command that measures structural proxies."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gpu_starplast as gs
from gpu_starplast.cli.options import BackendName, Seed, Threads
from gpu_starplast.cli.output import (
    check_not_input,
    check_output,
    emit,
    is_on_screen,
    progress,
    say,
)
from gpu_starplast.errors import InputError
from gpu_starplast.proxies.defaults import RESAMPLES, SEED

# In the order in which a narrow terminal keeps them. Files and pipes get every column.
SHOWN = [
    "dataset",
    "proxy",
    "separability",
    "low",
    "high",
    "p_value",
    "size_fixed",
    "best_component",
]


def proxies(
    collections: Annotated[
        list[str],
        Argument(
            metavar="COLLECTION...",
            help="TU zips, folders or TUDataset names. With --layer, gene datasets.",
        ),
    ],
    outcomes: Annotated[
        Path | None, Option(help="A table with a row per collection and a column per outcome.")
    ] = None,
    layers: Annotated[
        list[str] | None,
        Option("--layer", help="Take each gene's neighbourhood here as a graph. Repeatable."),
    ] = None,
    label: Annotated[
        str | None,
        Option(help="The genes' label; or for TU files with several label columns, its number."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Everything as .json; the table as .csv, .xlsx and so on."),
    ] = None,
    markdown: Annotated[Path | None, Option(help="Write a report in Markdown.")] = None,
    heatmap: Annotated[Path | None, Option(help="Draw a heat map: .png, .svg or .pdf.")] = None,
    resamples: Annotated[
        int, Option(help="For the intervals and p-values; 0 leaves them out.")
    ] = RESAMPLES,
    seed: Seed = SEED,
    backend: BackendName = "auto",
    threads: Threads = None,
) -> None:
    """Measure which plain structural property separates the classes of graph collections.

    For example: gpu-starplast proxies toxoplasma --layer xlms --label cellcycle_phase
    """
    from gpu_starplast.proxies.analysis import CAUTION
    from gpu_starplast.report.proxies import check_destinations

    json = output if output and output.suffix.lower() == ".json" else None
    check_output(output)
    check_destinations(output, markdown, heatmap=heatmap)
    for path in filter(None, (output, markdown)):
        check_not_input(path, outcomes)
    with progress() as tell:
        tell("reading the collections")
        loaded = [each for source in collections for each in _read(source, layers, label)]
        tell("measuring")
        analysis = gs.compare_proxies(
            loaded, outcomes=outcomes, resamples=resamples, seed=seed, backend=backend
        )
        gs.save_proxies(analysis, json=json, markdown=markdown, heatmap=heatmap)

    table, table_file = analysis.table, None if json else output
    emit(table[SHOWN] if is_on_screen(table_file) else table, table_file)
    for message in (*analysis.verdicts.values(), *analysis.notes, CAUTION):
        say(message)
    written = ", ".join(str(path) for path in (json, markdown, heatmap) if path)
    say(f"Backend: {analysis.backend}." + (f" Wrote {written}." if written else ""))


def _read(source: str, layers: list[str] | None, label: str | None) -> list[Any]:
    from gpu_starplast.proxies.sources import is_gene_dataset

    if not layers and not is_gene_dataset(source):
        if label is not None and not label.isdecimal():
            raise InputError(
                f"For a TU collection such as {source}, --label is a column number. "
                "For a gene dataset, add --layer."
            )
        return [gs.load_collection(source, label=None if label is None else int(label))]
    data = gs.load_dataset(source)
    if not layers or label is None:
        raise InputError(
            f"{source} is a gene dataset, so choose a --layer ({', '.join(data.layers)}) and a "
            f"--label ({', '.join(data.labels.columns) or 'it has none'})."
        )
    short = data.name if Path(source).exists() else source
    return [
        gs.gene_neighbourhoods(data, layer=layer, label=label, name=f"{short}/{layer}")
        for layer in layers
    ]
