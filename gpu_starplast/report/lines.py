"""Tables as lines of text, joined a column at a time by Arrow's string kernels.

No ready writer fits. Arrow's CSV writer quotes every text, which breaks `cut` and `awk` on a TSV,
or else refuses a text with a quote in it. pandas drops digits from JSON, and both it and the
encoders that take Python objects add seconds to a table of all pairs.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cpu_fallback.threads import thread_map
from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import spans

# Makes one text of each row.
Render = Callable[[pd.DataFrame], pa.Array]
# A piece of every line: a text for each row, or one text for all.
Piece: TypeAlias = pa.Array | str

# The rows of one thread's block, and the blocks held in memory at once.
BLOCK_ROWS, BLOCKS = 2**14, 8
_TEXT = pa.large_string()
_dumps = json.JSONEncoder(ensure_ascii=False).encode


def write_blocks(path: Path, blocks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(blocks)


def render_blocks(frame: pd.DataFrame, render: Render) -> Iterator[bytes]:
    """The rendered rows, in order, as blocks of UTF-8."""
    blocks = [frame.iloc[rows] for rows in spans(len(frame), BLOCK_ROWS)]
    for some in spans(len(blocks), BLOCKS):
        yield from thread_map(lambda block: _utf8(render(block))[0].tobytes(), blocks[some])


def join(*pieces: Piece, between: str = "") -> pa.Array:
    """The pieces joined row by row. A row is null where any of its pieces is."""
    typed = (pa.scalar(p, _TEXT) if isinstance(p, str) else p for p in (*pieces, between))
    return pc.binary_join_element_wise(*typed)


def enclose(before: str, cells: pa.Array, after: str, *, missing: str = "") -> list[Piece]:
    """Pieces that put each cell between two texts, or give `missing` alone for a null cell."""
    if cells.null_count:
        return [join(before, cells, after).fill_null(missing)]
    return [before, cells, after]


def cell_texts(column: pd.Series) -> pa.Array:
    """Each cell as Python's `str` writes it, and null for a missing one."""
    if not (column.dtype == np.float64 or column.dtype.kind in "iu" or _is_text(column)):
        return pa.array(list(map(str, column.to_numpy())), _TEXT, np.asarray(column.isna()))
    cells = pa.array(column).cast(_TEXT)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if column.dtype != np.float64:
        return cells
    # Arrow writes the same digits, but spells exponents its own way and writes 1.0 as an integer.
    size = np.abs(column.to_numpy())
    differs = (size < 1e-4) | (size > 1e9) | (size == np.floor(size))
    return rewrite(cells, differs, lambda text: str(float(text)))


def escape(cells: pa.Array, special: str, escaped: Callable[[str], str]) -> pa.Array:
    """Apply `escaped` to the cells that may hold a control or one of the `special` characters."""
    data, offsets = _utf8(cells)
    found = data < ord(" ")
    for first_byte in {character.encode()[0] for character in special}:
        found |= data == first_byte
    return rewrite(cells, np.diff(np.searchsorted(np.flatnonzero(found), offsets)) > 0, escaped)


def first_bytes(cells: pa.Array) -> Array:
    """The first byte of each cell, or any byte for an empty one."""
    data, offsets = _utf8(cells)
    return data.take(offsets[:-1], mode="clip") if len(data) else np.zeros(len(cells), np.uint8)


def rewrite(cells: pa.Array, chosen: Array, function: Callable[[str], str]) -> pa.Array:
    """Apply `function` to the cells that the mask picks, once for each distinct text."""
    if not chosen.any():
        return cells
    old = cells.filter(chosen).dictionary_encode()
    new = pa.array(list(map(function, old.dictionary.to_pylist())), _TEXT)
    return pc.replace_with_mask(cells, chosen, new.take(old.indices))


def json_array(frame: pd.DataFrame, render: Render) -> Iterator[bytes]:
    """A JSON array of the rendered rows, each of which must start with a comma."""
    blocks = render_blocks(frame, render)
    yield b"[" + next(blocks, b"")[1:]
    yield from blocks
    yield b"]"


def json_members(frame: pd.DataFrame, *, keep_missing: bool) -> list[Piece]:
    """Pieces that give `"name":value` for each column. The first column is never left out."""
    pieces: list[Piece] = []
    for name, column in frame.items():
        key, quote = f"{',' if pieces else ''}{_dumps(str(name))}:", ""
        if _is_text(column):
            values, quote = escape(cell_texts(column), '"\\', lambda text: _dumps(text)[1:-1]), '"'
        elif column.dtype.kind in "iuf":
            values = cell_texts(column.where(np.isfinite(column)))
        else:
            plain = json.loads(column.to_json(orient="values", double_precision=15))
            values = pa.array(list(map(_dumps, plain)), _TEXT)
        missing = key + "null" if keep_missing or not pieces else ""
        pieces += enclose(key + quote, values, quote, missing=missing)
    return pieces


def _is_text(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) == "string"


def _utf8(cells: pa.Array) -> tuple[Array, Array]:
    """The bytes of all cells, and the offsets at which each starts and the last one ends."""
    _, offsets, data = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    return np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]
