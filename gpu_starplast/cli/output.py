"""Tables go to standard output or a file; messages and progress to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_starplast.cli.text import print_wrapped
from gpu_starplast.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def say(message: str) -> None:
    print_wrapped(message, sys.stderr)


def is_on_screen(output: Path | None) -> bool:
    """Whether `emit` will lay the table out for reading."""
    return not output and sys.stdout.isatty()


def emit(frame: "pd.DataFrame", output: Path | None = None) -> None:
    """To the file if there is one; else pretty on a terminal, and TSV when piped."""
    from gpu_starplast.report.tables import separated, write_table

    if output:
        write_table(frame, output)
        say(f"Wrote {len(frame):,} rows to {output}.")
    elif is_on_screen(output):
        from gpu_starplast.cli.terminal import print_table

        if left_out := print_table(frame):
            say(left_out)
    else:
        sys.stdout.buffer.writelines(separated(frame))
        # A closed pipe must show now, while the command can still end quietly.
        sys.stdout.flush()


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse, before long work, a path that `emit` could not write or that is one of `inputs`."""
    from gpu_starplast.report.tables import table_writer

    if output:
        table_writer(output)
        check_not_input(output, *inputs)


def check_not_input(output: Path, *inputs: Path | None) -> None:
    if output.resolve() in [each.resolve() for each in inputs if each]:
        raise InputError(f"{output} is an input, and would be lost. Give the output another name.")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function to tell each stage to: a spinner on a terminal, else a line a stage."""
    if not sys.stderr.isatty():
        yield lambda stage: say(f"{stage}...")
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda stage: status.update(Text(f"{stage}..."))
