"""Tables go to standard output or a file; messages and progress to standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# Laying out more than this takes seconds, and scrolls away unread.
SHOWN_ROWS = 500
# Control characters in users' text could steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    print(_CONTROL.sub("", message), file=sys.stderr)


def emit(frame: "pd.DataFrame", output: Path | None = None) -> None:
    """To the file if there is one; else pretty on a terminal, and TSV when piped."""
    from gpu_starplast.report.tables import write_table, write_text

    if output:
        write_table(frame, output)
        say(f"Wrote {len(frame):,} rows to {output}.")
    elif sys.stdout.isatty():
        _pretty(frame)
    else:
        write_text(frame, sys.stdout)
        # A closed pipe must show now, while the command can still end quietly.
        sys.stdout.flush()


def check_output(output: Path | None) -> None:
    """Refuse a path that `emit` could not write, before long work."""
    from gpu_starplast.report.tables import table_writer

    if output:
        table_writer(output)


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


def _pretty(frame: "pd.DataFrame") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = _compact(frame.head(SHOWN_ROWS))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    cells = {str(name): [_cell(value) for value in column] for name, column in shown.items()}
    for name, texts in cells.items():
        # Names and numbers are never broken across lines; sentences are.
        word = max(
            len(word) for text in (name.replace("_", " "), *texts) for word in [*text.split(), ""]
        )
        side: Any = "right" if shown[name].dtype.kind in "iuf" else "left"
        table.add_column(
            Text(name.replace("_", " ")), justify=side, overflow="fold", min_width=min(word, 16)
        )
    for row in zip(*cells.values(), strict=True):
        table.add_row(*map(Text, row))
    Console().print(table, crop=False)
    if len(frame) > SHOWN_ROWS:
        say(f"Showing {SHOWN_ROWS} of {len(frame):,} rows. Pipe the output, or use -o, for all.")


def _compact(frame: "pd.DataFrame") -> "pd.DataFrame":
    """A pair table in five columns, to fit a terminal."""
    if "top_evidence" not in frame or "symbol_a" not in frame:
        return frame
    compact = frame[["probability"]].copy()
    for place, side in enumerate("ab"):
        name = frame[f"gene_{side}"] + " " + frame[f"symbol_{side}"]
        compact.insert(place, f"gene_{side}", name + "\n" + frame[f"product_{side}"])
    compact["measured_in"] = frame["measured_in"].replace("", "(inferred)")
    compact["top_evidence"] = frame["top_evidence"].str.replace("; ", "\n")
    return compact


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.3f}" if abs(value) >= 1e-3 else f"{value:.2g}"
    return _CONTROL.sub("", str(value)).strip()
