"""The command that compares two spaces."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gpu_starplast.cli.options import LayerName, Output, Threads, open_space
from gpu_starplast.cli.output import check_output, emit, is_on_screen, say
from gpu_starplast.errors import InputError


def compare(
    old: Annotated[Path, Argument(help="The earlier space.")],
    new: Annotated[Path, Argument(help="The later space.")],
    table: Annotated[
        Literal["pairs", "gaps", "inputs", "standards", "summary"],
        Option(help="The table to give."),
    ] = "pairs",
    top: Annotated[
        int | None, Option(help="Only the largest changes; for gaps, the lists' length (50).")
    ] = None,
    noise: Annotated[
        bool, Option("--noise", help="Also list the pairs that moved no more than noise.")
    ] = False,
    layer: LayerName = None,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """What changed between two spaces, through which source, and whether it is more than noise."""
    check_output(output)
    if (noise and table != "pairs") or (top is not None and table not in ("pairs", "gaps")):
        raise InputError("--noise is for the pairs table, and --top for pairs and gaps.")
    found = open_space(old, layer).compare(open_space(new, layer), layer=layer)
    if table == "pairs":
        pairs = found.pairs(top, noise=noise)
        # On a terminal, `shift` needs the room of a column that is true in every row.
        emit(pairs.drop(columns="real") if is_on_screen(output) and not noise else pairs, output)
    else:
        emit(found.gaps(top) if top is not None else getattr(found, table)(), output)
    say(repr(found))
