"""Arguments and options that several commands share."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

import gpu_starplast as gs
from gpu_starplast.cli.output import say
from gpu_starplast.settings import MODELS, SEARCHES

if TYPE_CHECKING:
    from gpu_starplast.space import Space


def _quiet_dask(address: str | None) -> str | None:
    """Dask logs a traceback for each lost connection, which we report in a line."""
    logging.getLogger("distributed.client").disabled = bool(address)
    return address


def _limit_threads(context: Context, threads: int | None) -> int | None:
    """Holds until the command ends, so that reading and writing files keep to it too."""
    if threads is not None:
        import pyarrow as pa
        import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must load to be limited.

        from gpu_starplast.pipeline.stages import using_threads

        context.with_resource(using_threads(threads))
        context.call_on_close(partial(pa.set_cpu_count, pa.cpu_count()))
        pa.set_cpu_count(threads)
    return threads


DatasetName = Annotated[
    str | None,
    Argument(metavar="[DATASET]", help="toxoplasma, plasmodium, a manifest or its folder."),
]
Edges = Annotated[list[Path] | None, Option("--edges", help="A network to add. Repeatable.")]
Tables = Annotated[
    list[Path] | None, Option("--table", help="A table of genes to add. Repeatable.")
]
Known = Annotated[
    list[Path] | None,
    Option("--known", help="Curated gene sets or pairs, to learn from and grade by. Repeatable."),
]
SpaceFile = Annotated[Path, Argument(metavar="SPACE", help="A file written by build.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write to a .csv, .tsv, .parquet, .json or .xlsx.")
]
LayerName = Annotated[
    str | None, Option("--layer", help="Ask the model of this measured layer or standard.")
]
RecordedIn = Annotated[
    str | None, Option(metavar="LAYER", help="Rank only the partners that this layer records.")
]
PairKind = Annotated[str | None, Option(help="Only measured, annotated or inferred pairs.")]
BackendName = Annotated[str, Option("--backend", help="auto, rapids, cupy or numpy.")]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", callback=_quiet_dask, help="Share the work out on this Dask cluster."
    ),
]
# It takes effect as it is parsed, so a command need not pass it on.
Threads = Annotated[
    int | None, Option(callback=_limit_threads, help="CPU threads. By default, every core at hand.")
]
Seed = Annotated[int, Option(help="Decides every random draw.")]
ModelName = Annotated[str, Option("--model", help=f"{' or '.join(MODELS)}.")]
Exclude = Annotated[
    list[str] | None, Option(help="Hold out a label, with all that restates it. Repeatable.")
]
Search = Annotated[str, Option(help=f"Pairs to rank: {' or '.join(SEARCHES)}.")]
Knn = Annotated[int, Option(help="Gaps, or nearest genes, stored for each gene.")]
PerLayer = Annotated[int, Option(help="Strongest partners stored for each gene in each layer.")]
Fraction = Annotated[float, Option(help="The share of genes held out for the evaluation.")]


def open_space(path: Path, layer: str | None = None) -> "Space":
    """Reads only what the command goes on to use, and warns of a bad verdict or model."""
    space = gs.load_space(path, mapped=True)
    for caution in space.new_cautions(layer):
        say(f"Warning about {path}: {caution}")
    return space


def listed_genes(space: "Space", names: list[str] | None, file: Path | None = None) -> list[str]:
    """The genes typed, and those of a file.

    Commas separate typed names, unless the whole is a gene's name, as ARG5,6 is in yeast.
    """
    found: list[str] = []
    for name in names or ():
        if "," in name and not len(space.genes.candidates(name.strip(", "))):
            found += filter(None, map(str.strip, name.split(",")))
        else:
            found.append(name.strip(", "))
    if file:
        from gpu_starplast.io.pairs import read_gene_list

        found += read_gene_list(file)
    return found
