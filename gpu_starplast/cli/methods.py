"""What `report --methods` does."""

import sys
from pathlib import Path

from gpu_starplast.cli.options import open_space
from gpu_starplast.cli.output import check_not_input, say
from gpu_starplast.cli.text import print_wrapped
from gpu_starplast.errors import InputError
from gpu_starplast.files import replacing

TEXT_SUFFIXES = (".txt", ".md")


def write_methods(space: Path, table: str | None, output: Path | None) -> None:
    if table or (output and output.suffix.lower() not in TEXT_SUFFIXES):
        raise InputError("--methods gives text. Leave out --table, and give -o a .txt or .md file.")
    if not output:
        print_wrapped(open_space(space).methods().rstrip(), sys.stdout)
        return
    check_not_input(output, space)
    text = open_space(space).methods()
    with replacing(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
    say(f"Wrote the methods to {output}.")
