"""Cytoscape's SIF: `source type target...` on each line, and a layer for each type."""

from collections import defaultdict

from gpu_starplast.dataset import limits
from gpu_starplast.errors import InputError
from gpu_starplast.io import headings
from gpu_starplast.io.files import File
from gpu_starplast.io.formats.ragged import ragged_rows
from gpu_starplast.io.sources import EdgeList, shared_names

_MOST_TYPES = 30  # twice Pathway Commons'; more means that the middle column holds something else


def read_sif(file: File) -> list[EdgeList]:
    """The edges of each type."""
    origin, lone, count = file.path.name, 0, 0
    ends: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for line, row in ragged_rows(file):
        row = [cell for cell in row if cell]
        if len(row) == 1:
            lone += 1
        elif len(row) == 2:
            raise InputError(f"{origin}, line {line}: SIF needs a source, a type and a target.")
        elif count or not headings.means(row[1], "(edge|interaction)?type|interaction"):
            sources, targets = ends[row[1].lower()]
            sources += [row[0]] * (len(row) - 2)
            targets += row[2:]
            limits.ROWS.check(count := count + len(row) - 2, origin)
            if len(ends) > _MOST_TYPES:
                raise InputError(
                    f"{origin}, line {line}: over {_MOST_TYPES} types of edge in the middle "
                    'column. If it is a plain edge list, rename it or set format = "edges".'
                )
    layers = []
    for part, columns in sorted(ends.items()):
        names, a, b = shared_names(*columns)
        notes = [f"{origin}: lines with a node and no edge, left out: {lone:,}."] * bool(lone)
        layers.append(
            EdgeList(
                origin=f"{origin}, {part}",
                names=names,
                a=a,
                b=b,
                part=part,
                choices={"part": part},
                notes=notes,
            )
        )
    return layers
