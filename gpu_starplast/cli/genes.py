"""The commands about single genes."""

from typing import Annotated

from typer import Argument

from gpu_starplast.cli.options import Output, SpaceFile, open_space
from gpu_starplast.cli.output import check_output, emit, say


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
