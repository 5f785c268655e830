"""The commands about single genes."""

import shutil
import textwrap
from typing import Annotated, Literal

from typer import Argument, Option

from gpu_starplast.cli.options import Output, SpaceFile, open_space
from gpu_starplast.cli.output import check_output, emit, is_on_screen, say
from gpu_starplast.cli.text import printable


def describe(
    space: SpaceFile,
    gene: Annotated[str, Argument(help="An id, symbol, alias or published spelling.")],
    table: Annotated[
        Literal[
            "labels", "sets", "measurements", "links", "partners", "module", "suggestions", "tests"
        ]
        | None,
        Option(help="One part in full, in place of all parts in brief."),
    ] = None,
    output: Output = None,
) -> None:
    """What is known of a gene, its partners and module, and what its neighbours suggest."""
    check_output(output)
    found = open_space(space).describe(gene)
    if table:
        emit(getattr(found, table), output)
    elif is_on_screen(output):
        _print_indented(repr(found))
    else:
        emit(found.to_frame(), output)


def find(
    space: SpaceFile,
    words: Annotated[
        list[str], Argument(metavar="WORD...", help="A name, part of one, or words of a product.")
    ],
    output: Output = None,
) -> None:
    """The genes whose names or description hold all these words."""
    check_output(output)
    loaded, asked = open_space(space), " ".join(words)
    found = loaded.find(words)
    emit(found, output)
    if found.empty:
        advice = loaded.genes.suggest(asked) if len(asked.split()) == 1 else "Try fewer words."
        say(f"No name or description matches {asked!r}. {advice}".rstrip())


def _print_indented(text: str) -> None:
    """A line that is too long goes on below, further in than it began."""
    width = shutil.get_terminal_size().columns
    for line in printable(text).split("\n"):
        indent = " " * (len(line) - len(line.lstrip()) + 4)
        print(textwrap.fill(line, width, subsequent_indent=indent, break_on_hyphens=False))
