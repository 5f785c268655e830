"""Tables as text, made a column at a time: Python takes seconds over a million rows."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cpu_fallback.threads import thread_map
from gpu_starplast.numerics.pairs import spans

Render = Callable[[pd.DataFrame], pa.Array]

# Rows that a thread turns into text at a time, and such parts held at once, which bounds memory.
ROWS, PARTS = 2**13, 16
CONTROLS = "".join(map(chr, range(32)))
_TEXT = pa.large_string()
_dumps = partial(json.dumps, ensure_ascii=False)


def write_blocks(path: Path, blocks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(blocks)


def rendered(frame: pd.DataFrame, render: Render) -> Iterator[bytes]:
    """The texts that `render` makes, one a row, as blocks of UTF-8."""
    parts = [frame.iloc[rows] for rows in spans(len(frame), ROWS)]
    for some in spans(len(parts), PARTS):
        yield from thread_map(lambda part: _bytes(render(part)), parts[some])


def joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    """Row by row; null where any part is."""
    typed = (pa.scalar(p, _TEXT) if isinstance(p, str) else p for p in (*parts, between))
    return pc.binary_join_element_wise(*typed)


def framed(before: str, cells: pa.Array, after: str, *, missing: str = "") -> list[pa.Array | str]:
    """Parts to join. For a null cell, `missing` stands in place of all three."""
    if cells.null_count:
        return [joined(before, cells, after).fill_null(missing)]
    return [before, cells, after]


def arrow_texts(column: pd.Series) -> pa.Array:
    """Each cell as Arrow writes it, and null for a missing one."""
    cells = pa.array(column).cast(_TEXT)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def texts(column: pd.Series) -> pa.Array:
    """Each cell as `str` writes it, and null for a missing one."""
    if column.dtype == np.float64:
        # Arrow writes the same digits, but has its own ways with exponents and whole numbers.
        size = np.abs(column.to_numpy())
        other = (size < 1e-4) | (size > 1e9) | (size == np.floor(size))
        pythons = _array(map(str, column[other].tolist()))
        return pc.replace_with_mask(arrow_texts(column), other, pythons)
    if isinstance(column.dtype, pd.StringDtype) or column.dtype.kind in "iu":
        return arrow_texts(column)
    return pa.array(list(map(str, column.array)), _TEXT, np.asarray(column.isna()))


def escaped(cells: pa.Array, special: str, escape: Callable[[str], str]) -> pa.Array:
    """With `escape` applied to the cells that hold any of the `special` characters."""
    # A search of all the bytes at once is many times quicker than one of each cell.
    whole = _bytes(cells)
    found = [rf"\x{{{ord(each):x}}}" for each in special if each.encode() in whole]
    return rewritten(cells, "|".join(found), escape) if found else cells


def rewritten(cells: pa.Array, pattern: str, rewrite: Callable[[str], str]) -> pa.Array:
    """With `rewrite` applied to the cells in which the regular expression is found."""
    chosen = pc.match_substring_regex(cells, pattern).fill_null(False)
    if not chosen.true_count:
        return cells
    old = cells.filter(chosen).dictionary_encode()
    new = _array(map(rewrite, old.dictionary.to_pylist()))
    return pc.replace_with_mask(cells, chosen, new.take(old.indices))


def json_list(frame: pd.DataFrame, render: Render) -> Iterator[bytes]:
    """A JSON array with the value that `render` makes of each row, behind a comma."""
    blocks = rendered(frame, render)
    yield b"[" + next(blocks, b"")[1:]
    yield from blocks
    yield b"]"


def json_members(frame: pd.DataFrame, *, keep_missing: bool) -> list[pa.Array | str]:
    """Parts to join: `"name":value` for each column, with commas. The first is always kept."""
    parts: list[pa.Array | str] = []
    for name, column in frame.items():
        key, quote = f"{',' * bool(parts)}{_dumps(str(name))}:", ""
        if isinstance(column.dtype, pd.StringDtype):
            values = escaped(texts(column), CONTROLS + '"\\', lambda text: _dumps(text)[1:-1])
            quote = '"'
        elif column.dtype.kind in "iuf":
            values = texts(column.where(np.isfinite(column)))
        else:
            plain = json.loads(column.to_json(orient="values", double_precision=15))
            values = _array(map(_dumps, plain))
        missing = key + "null" if keep_missing or not parts else ""
        parts += framed(key + quote, values, quote, missing=missing)
    return parts


def _array(cells: Iterable[str]) -> pa.Array:
    return pa.array(list(cells), _TEXT)


def _bytes(cells: pa.Array) -> bytes:
    _, offsets, data = cells.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[cells.offset, cells.offset + len(cells)]]
    return data[start:stop].to_pybytes()
