"""The commands, and turning errors into messages."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Annotated

import typer

from gpu_starplast import __version__
from gpu_starplast.cli import (
    answers,
    building,
    compare,
    datasets,
    doctor,
    genes,
    pictures,
    proxies,
    queries,
    sets,
    sweep,
)
from gpu_starplast.errors import StarplastError

_WRITE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command()(building.build)
app.command()(queries.neighbours)
app.command()(queries.gaps)
app.command()(queries.pairs)
app.command()(queries.score)
app.command()(queries.evidence)
app.command()(genes.describe)
app.command()(genes.find)
app.command()(queries.report)
app.command()(compare.compare)
app.add_typer(pictures.plot, name="plot")
app.command()(sets.modules)
app.command()(sets.enrich)
app.command()(answers.expand)
app.command()(answers.annotate)
app.command()(answers.export)
app.command()(building.selftest)
app.command()(sweep.sweep)
app.command()(datasets.init)
app.command()(datasets.check)
app.command()(proxies.proxies)
app.command()(doctor.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"gpu-starplast {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Which genes are near this one, on what evidence, and which links have been missed?

    Start with: gpu-starplast build toxoplasma -o toxoplasma.space
    """


def main() -> None:
    # As it ends, Python would search every object for cycles, which is a fifth of a quick query.
    atexit.register(gc.freeze)
    # A piped table is a file like any other, and the locale may lack a product's Greek letters.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        try:
            app(prog_name="gpu-starplast")
        finally:
            sys.stdout.flush()  # A full disk may show only now.
    except StarplastError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: Out of memory. Use fewer genes, edges or columns, or a larger machine.")
    except OSError as error:
        # Files report their own failures, so one without a name is standard output's.
        if error.filename or error.errno not in _WRITE_FAILURES:
            sys.exit(f"Error: {error}")
        # Python would try to write what is left again as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"Error: Cannot write to standard output: {error.strerror}.")
