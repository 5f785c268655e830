"""The lines of formats whose rows differ in length."""

import re
from collections.abc import Iterator

from gpu_starplast.io.files import File
from gpu_starplast.io.grids import split_rows
from gpu_starplast.io.layout import COMMENT, Row


def ragged_rows(file: File) -> Iterator[tuple[int, Row]]:
    """Each line's number and cells, less comments and empty lines."""
    file.count_lines()
    comment = re.compile(COMMENT)
    for line, row in split_rows(file):
        row = [cell.strip() for cell in row]
        if any(row) and not comment.match(row[0]):
            yield line, row
