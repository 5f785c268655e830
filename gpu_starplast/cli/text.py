"""Text as a terminal should get it."""

import re
import shutil
import textwrap
from typing import TextIO

# Control characters in users' text could steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def print_wrapped(text: str, stream: TextIO) -> None:
    """On a terminal, lines break between words."""
    lines = printable(text).split("\n")
    if stream.isatty():
        width = shutil.get_terminal_size().columns
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        lines = list(map(wrapper.fill, lines))
    print(*lines, sep="\n", file=stream)
