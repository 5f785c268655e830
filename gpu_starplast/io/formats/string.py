"""STRING's links files and web exports: a layer for each channel of evidence."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.dataset import Kind
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.ends import gene_columns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes, shared_names
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable

# Each channel's kind, and its columns in the detailed file, the full file and the web export.
_CHANNELS: dict[str, tuple[Kind, str]] = {
    "neighborhood": ("measured", "neighborhood(transferred|onchromosome)?"),
    "fusion": ("measured", "(gene)?fusion"),
    "cooccurrence": ("measured", "(phylogenetic)?cooccurr?ence"),
    "coexpression": ("measured", "coexpression(transferred)?"),
    "experiments": ("measured", "experiment(al|s|stransferred|allydeterminedinteraction)"),
    "database": ("annotation", "database(transferred|annotated)?"),
    "textmining": ("literature", "(automated)?textmining(transferred)?"),
}
_PRIOR = 0.041  # STRING's chance that two random proteins interact, which every score includes


def _recognises(table: RawTable) -> bool:
    keys = set(map(headings.key, table.names[:50]))
    return "combinedscore" in keys and not keys.isdisjoint(("protein1", "node1", "textmining"))


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    """The channels that hold evidence. A score of zero is no edge."""
    channels = {
        name: (kind, columns)
        for name, (kind, pattern) in _CHANNELS.items()
        if (columns := headings.ranked(table.names, [pattern]))
    }
    if not channels:
        raise InputError(
            f"{table.origin} has only STRING's combined score, which counts text mining as "
            "evidence. Download the protein.links.detailed file; or, to use the score anyway, "
            'set format = "edges" in a manifest.'
        )
    names, a, b = shared_names(*(table.cells[name] for name in gene_columns(table)))
    names = pc.replace_substring_regex(names, r"^\s*\d+\.(\S*[A-Za-z])", r"\1")
    layers, empty = [], []
    for part, (kind, columns) in channels.items():
        scores = _scores(table, columns)
        rows = np.flatnonzero(scores > 0)
        if not len(rows):
            empty.append(part)
            continue
        origin = f"{table.origin}, {part}"
        layers.append(
            EdgeList(
                origin=origin,
                names=names,
                a=a[rows],
                b=b[rows],
                weights=scores[rows],
                part=part,
                kind=kind,
            )
        )
    unused = [*headings.ranked(table.names, ["combinedscore|homology"])]
    table.note(f"not layers: {', '.join(unused + [f'{part} (empty)' for part in empty])}.")
    return layers


def _scores(table: RawTable, columns: list[str]) -> NDArray[np.float32]:
    """A channel's score, with what was transferred from other organisms combined as STRING does."""
    found = {name: table.numbers(name) for name in columns}
    table.note_text_cells({name: each.text_rows for name, each in found.items()}, "no evidence")
    scores = [np.nan_to_num(each.values.astype(np.float32), copy=False) for each in found.values()]
    if len(scores) == 1:
        return scores[0]
    low, high = np.minimum(*scores[:2]), np.maximum(*scores[:2])
    return high + (1000 - high) * np.maximum(low / 1000 - _PRIOR, 0) / (1 - _PRIOR)


STRING = Format(
    name="string", title="STRING's links", holds="edges", recognises=_recognises, read=_read
)
