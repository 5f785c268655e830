"""The commands that read a dataset and fit models."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import gpu_starplast as gs
from gpu_starplast.cli.options import (
    BackendName,
    DatasetName,
    Edges,
    Exclude,
    Fraction,
    Knn,
    Known,
    ModelName,
    PerLayer,
    Scheduler,
    Search,
    Seed,
    Tables,
    Threads,
)
from gpu_starplast.cli.output import check_output, emit, progress, say
from gpu_starplast.cli.text import print_wrapped
from gpu_starplast.files import check_writable
from gpu_starplast.report.captions import PLOT_SUFFIXES
from gpu_starplast.settings import REWIRINGS, Settings

if TYPE_CHECKING:
    from gpu_starplast.dataset.dataset import Dataset
    from gpu_starplast.space import Space

# Few enough that the verdict stays near the screen.
FIRST_GAPS, BEST_SOURCES = 5, 3


def build(
    dataset: DatasetName = None,
    edges: Edges = None,
    tables: Tables = None,
    known: Known = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the space here.")] = None,
    model: ModelName = Settings.model,
    search: Search = Settings.search,
    exclude: Exclude = None,
    seed: Seed = Settings.seed,
    backend: BackendName = "auto",
    threads: Threads = None,
    scheduler: Scheduler = None,
    knn: Knn = Settings.knn,
    per_layer: PerLayer = Settings.per_layer,
    fraction: Fraction = Settings.fraction,
) -> None:
    """Build and evaluate a space; show the verdict, the three nulls and the first gaps."""
    if output:
        check_writable(output)
    with progress() as tell:
        data = _read(dataset, edges, tables, backend, output, tell, known)
        space = gs.build(
            data,
            model=model,
            search=search,
            exclude=exclude,
            seed=seed,
            knn=knn,
            per_layer=per_layer,
            fraction=fraction,
            backend=backend,
            threads=threads,
            client=scheduler,
            progress=tell,
        )
        if output:
            tell("saving")
            space.save(output)
    facts = space.report.facts
    space.new_cautions()  # The summary below gives the verdict.
    for note in space.report.notes:
        say(f"Note: {note}")
    say(f"Built in {facts['seconds']:.1f} s on the {facts['backend']} backend.")
    print_wrapped(f"\n{space!r}\n", sys.stdout)
    print_wrapped("AUROC on held-out edges, against three kinds of non-pair:", sys.stdout)
    nulls = space.report.frame()
    aurocs = nulls.pivot_table("auroc", "model", "null", sort=False).round(3)
    emit(aurocs.rename_axis(columns=None).reset_index())
    print_wrapped(
        "Chance is 0.5. The verdict and the gaps come from the integrated model; in the other "
        "rows, each layer has a model of its own.\n",
        sys.stdout,
    )
    _show_grades(space)
    if known and model == "logistic":
        say("No model was taught on --known, as --model logistic reads no standard.")
    if space.has_skill():
        print_wrapped("The first gaps, probable pairs that no measured layer records:", sys.stdout)
        emit(first := space.gaps(FIRST_GAPS))
        if first.empty and search != "all":
            say("There are none among the candidates. Build with --search all to find some.")
    else:
        print_wrapped(space.gap_note(), sys.stdout)
    say(f"\nSaved to {output}." if output else "\nNot saved. Add -o my.space to query it later.")


def _show_grades(space: "Space") -> None:
    if (grades := space.report.standards()).empty:
        return
    print_wrapped(
        "On held-out curated sets, the two models and the best sources alone:", sys.stdout
    )
    shown = grades.groupby("standard", sort=False).head(2 + BEST_SOURCES)
    emit(shown[["standard", "source", "type", "auroc", "average_precision", "base_rate"]].round(3))
    skilled = list(filter(space.has_skill, space.standards))
    advice = f"Ask a taught model with --layer {skilled[0]}." if skilled else "None beats chance."
    print_wrapped(f"{advice}\n", sys.stdout)


def selftest(
    dataset: DatasetName = None,
    edges: Edges = None,
    tables: Tables = None,
    layer: Annotated[str | None, Option(help="Hide only this layer, not each in turn.")] = None,
    rewirings: Annotated[int, Option(help="Rewirings in the null.")] = REWIRINGS,
    model: ModelName = Settings.model,
    exclude: Exclude = None,
    seed: Seed = Settings.seed,
    backend: BackendName = "auto",
    threads: Threads = None,
    fraction: Fraction = Settings.fraction,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="The table: .csv, .tsv, .parquet, .json or .xlsx. A plot: .png, .svg or .pdf.",
        ),
    ] = None,
) -> None:
    """Hide a layer, and test whether its edges are found better than rewirings of them."""
    picture = output if output and output.suffix.lower() in PLOT_SUFFIXES else None
    if picture:
        check_writable(picture)
    else:
        check_output(output)
    with progress() as tell:
        data = _read(dataset, edges, tables, backend, output, tell)
        frame = gs.hidden_edge_test(
            data,
            layer,
            rewirings=rewirings,
            model=model,
            exclude=exclude,
            seed=seed,
            fraction=fraction,
            backend=backend,
            threads=threads,
            progress=tell,
        )
    if picture:
        gs.save_plot(gs.plot_selftest(frame), picture)
        say(f"Wrote {picture}.")
    frame.attrs.clear()
    emit(frame, None if picture else output)


def _read(
    dataset: str | None,
    edges: Edges,
    tables: Tables,
    backend: str,
    output: Path | None,
    tell: Callable[[str], None],
    known: Known = None,
) -> "Dataset":
    import pyarrow as pa

    from gpu_starplast.io.loading import refuse_overwriting

    refuse_overwriting(output, dataset, edges, tables, known)
    tell("reading the dataset")
    data = gs.load_dataset(
        dataset, edges=edges or (), tables=tables or (), known=known, backend=backend
    )
    # Arrow keeps many times the dataset's size for a next file, and a command reads no more.
    pa.default_memory_pool().release_unused()
    return data
