"""STRING's links files, web exports and API: a layer for each channel of evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.dataset import Kind
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.declared_networks import pairs_of
from gpu_starplast.io.formats.base.ends import gene_columns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes, shared_names
from gpu_starplast.io.tables.table import RawTable

# Each channel's kind, and its columns in the links files, the web export and the API's table.
_CHANNELS: dict[str, tuple[Kind, str]] = {
    "neighborhood": ("measured", "neighborhood(transferred|onchromosome)?|nscore"),
    "fusion": ("measured", "(gene)?fusion|fscore"),
    "cooccurrence": ("measured", "(phylogenetic)?cooccurr?ence|pscore"),
    "coexpression": ("measured", "coexpression(transferred)?|ascore"),
    "experiments": ("measured", "experiment(al|s|stransferred|allydeterminedinteraction)|escore"),
    "database": ("annotation", "database(s|transferred|annotated)?|dscore"),
    "textmining": ("literature", "(automated)?textmining(transferred)?|tscore"),
}
_APP = "(stringdb)?"  # Cytoscape's stringApp puts this before each heading.
_API_ENDS = (("preferrednamea", "preferrednameb"), ("stringida", "stringidb"))
_PRIOR = 0.041  # STRING's chance that two random proteins interact, which every score includes


def _recognises(table: RawTable) -> bool:
    from_api = table.has("stringida|preferrednamea", "[edt]score")
    return from_api or table.has("combinedscore", "protein1|node1|textmining")


def has_channels(table: RawTable) -> bool:
    """Whether a table of pairs has STRING's text mining among its scores."""
    return table.has(f"{_APP}textmining")


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    """The channels that hold evidence. A score of zero is no edge."""
    channels = {
        name: (kind, columns)
        for name, (kind, pattern) in _CHANNELS.items()
        if (columns := table.columns(f"{_APP}({pattern})"))
    }
    if not channels:
        raise InputError(
            f"{table.origin} has only STRING's combined score, which counts text mining as "
            "evidence. Download the protein.links.detailed file; or, to use the score anyway, "
            'set format = "edges" in a manifest.'
        )
    kinds = [[table.column(a), table.column(b)] for a, b in _API_ENDS if table.has(a, b)]
    if kinds and not options.genes:
        edges = pairs_of(table, kinds)
    else:
        ends = map(table.find, options.genes or gene_columns(table))
        written, a, b = shared_names(*(table.cells[name] for name in ends))
        names = pc.replace_substring_regex(written, r"^\s*\d+\.(\S*[A-Za-z])", r"\1")
        # A gene table may have the ids as STRING writes them, with their taxon.
        aliases = (written,) if known() else ()
        edges = EdgeList(origin=table.origin, names=names, aliases=aliases, a=a, b=b)
    layers, empty = [], []
    for part, (kind, columns) in channels.items():
        scores = _scores(table, columns)
        rows = np.flatnonzero(scores > 0)
        if not len(rows):
            empty.append(part)
            continue
        channel: dict[str, Any] = {
            "origin": f"{table.origin}, {part}",
            "part": part,
            "kind": kind,
            "notes": [],
        }
        layers.append(
            replace(edges, a=edges.a[rows], b=edges.b[rows], weights=scores[rows], **channel)
        )
    unused = table.columns(f"{_APP}(combinedscore|score|homology)")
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
