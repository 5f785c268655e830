"""The commands that read a dataset and fit models."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import gpu_starplast as gs
from gpu_starplast.cli.options import (
    BackendName,
    DatasetName,
    Edges,
    Output,
    Scheduler,
    Seed,
    Tables,
)
from gpu_starplast.cli.output import check_output, emit, progress, say
from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable
from gpu_starplast.space.settings import MODELS, REWIRINGS, SEARCHES, Settings

if TYPE_CHECKING:
    from gpu_starplast.inputs.dataset import Dataset

FIRST_GAPS = 10

ModelName = Annotated[str, Option("--model", help=f"{' or '.join(MODELS)}.")]
Exclude = Annotated[
    list[str] | None, Option(help="Hold out a label, with all that restates it. Repeatable.")
]
Search = Annotated[str, Option(help=f"Pairs to rank: {' or '.join(SEARCHES)}.")]
Knn = Annotated[int, Option(help="Nearest genes stored for each gene.")]
PerLayer = Annotated[int, Option(help="Strongest partners stored for each gene in each layer.")]
Fraction = Annotated[float, Option(help="The share of genes held out for the evaluation.")]


def build(
    dataset: DatasetName = None,
    edges: Edges = None,
    tables: Tables = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the space here.")] = None,
    model: ModelName = Settings.model,
    search: Search = Settings.search,
    exclude: Exclude = None,
    seed: Seed = Settings.seed,
    backend: BackendName = "auto",
    scheduler: Scheduler = None,
    knn: Knn = Settings.knn,
    per_layer: PerLayer = Settings.per_layer,
    fraction: Fraction = Settings.fraction,
) -> None:
    """Build and evaluate a space; show the verdict, the three nulls and the first gaps."""
    if output:
        check_writable(output)
        inputs = [*(edges or ()), *(tables or ()), *([Path(dataset)] if dataset else ())]
        if output.exists() and output.resolve() in map(Path.resolve, inputs):
            raise InputError(f"{output} is an input. Give the space another name, like my.space.")
    with progress() as tell:
        data = _read(dataset, edges, tables, backend, tell)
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
            client=scheduler,
            progress=tell,
        )
        if output:
            tell("saving")
            space.save(output)
    facts = space.report.facts
    for note in space.report.notes:
        say(f"Note: {note}")
    say(f"Built in {facts['seconds']:.1f} s on the {facts['backend']} backend.")
    print(f"\n{space!r}\n\nAUROC on held-out edges, against three kinds of non-pair:")
    nulls = space.report.frame()
    aurocs = nulls.pivot_table("auroc", "model", "null", sort=False).round(3)
    emit(aurocs.rename_axis(columns=None).reset_index())
    print("\nThe first gaps, probable pairs that no layer records:")
    emit(space.gaps(FIRST_GAPS))
    say(f"\nSaved to {output}." if output else "\nNot saved. Add -o my.space to query it later.")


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
    fraction: Fraction = Settings.fraction,
    output: Output = None,
) -> None:
    """Hide a layer, and test whether its edges are found better than rewirings of them."""
    check_output(output)
    with progress() as tell:
        data = _read(dataset, edges, tables, backend, tell)
        frame = gs.hidden_edge_test(
            data,
            layer,
            rewirings=rewirings,
            model=model,
            exclude=exclude,
            seed=seed,
            fraction=fraction,
            backend=backend,
            progress=tell,
        )
    frame.attrs.clear()
    emit(frame, output)


def _read(
    dataset: str | None, edges: Edges, tables: Tables, backend: str, tell: Callable[[str], None]
) -> "Dataset":
    import pyarrow as pa

    tell("reading the dataset")
    data = gs.load_dataset(dataset, edges=edges or (), tables=tables or (), backend=backend)
    # Arrow keeps many times the dataset's size for a next file, and a command reads no more.
    pa.default_memory_pool().release_unused()
    return data
