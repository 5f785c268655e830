"""The command that runs many builds."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gpu_starplast as gs
from gpu_starplast.cli.options import (
    BackendName,
    Edges,
    Exclude,
    Fraction,
    Knn,
    Known,
    ModelName,
    Output,
    PerLayer,
    Scheduler,
    Search,
    Tables,
    Threads,
)
from gpu_starplast.cli.output import check_output, emit, progress, say
from gpu_starplast.errors import InputError
from gpu_starplast.settings import Settings


def sweep(
    datasets: Annotated[
        list[str] | None, Argument(metavar="[DATASET]...", help="Organisms, manifests or folders.")
    ] = None,
    edges: Edges = None,
    tables: Tables = None,
    known: Known = None,
    folder: Annotated[Path, Option(help="Keeps the spaces, to query or resume.")] = Path("sweep"),
    seeds: Annotated[str, Option(help="Seeds and ranges of them, as in 1-10,42.")] = "1-5",
    hold_out: Annotated[
        list[str] | None, Option(help="Also build without this label. Repeatable: one at a time.")
    ] = None,
    model: ModelName = Settings.model,
    search: Search = Settings.search,
    exclude: Exclude = None,
    backend: BackendName = "auto",
    scheduler: Scheduler = None,
    knn: Knn = Settings.knn,
    per_layer: PerLayer = Settings.per_layer,
    fraction: Fraction = Settings.fraction,
    each: Annotated[bool, Option("--each", help="List each build, not the spread.")] = False,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """Build over seeds, held-out labels and datasets; show how the figures vary with the seed."""
    from gpu_starplast.io.loading import refuse_overwriting

    check_output(output)
    chosen, files = _read_seeds(seeds), {"edges": edges or (), "tables": tables or ()}
    here = "auto" if scheduler else backend
    names: Iterable[str | None] = datasets or (None,)
    for name in names:
        refuse_overwriting(output, name, edges, tables, known)
    with progress() as tell:
        loaded = {name: gs.load_dataset(name, **files, known=known, backend=here) for name in names}
        result = gs.sweep(
            {name or data.name: data for name, data in loaded.items()},
            folder,
            seeds=chosen,
            hold_out=hold_out or (),
            exclude=exclude,
            backend=backend,
            threads=threads,
            client=scheduler,
            progress=tell,
            model=model,
            search=search,
            knn=knn,
            per_layer=per_layer,
            fraction=fraction,
        )
    emit(result.builds if each else result.spread(), output)
    reused = result.builds["reused"]
    say(f"The spaces are in {folder}: {(~reused).sum()} built, {reused.sum()} reused.")


def _read_seeds(text: str) -> Iterable[int]:
    ranges = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,18})\s*(?:-\s*(\d{1,18})\s*)?", part)
        ranges.append(range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0))
    if not all(ranges):
        raise InputError(f"Cannot read the seeds {text!r}. Write them as in 1-10,42.")
    return chain.from_iterable(ranges)
