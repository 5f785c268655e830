"""The page's data as text. No character of users' text reaches the HTML parser."""

import json
import zlib
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cpu_fallback.threads import thread_map

# Higher levels save a few per cent and take several times as long.
COMPRESSION = 3


@dataclass(frozen=True, eq=False)
class Steps:
    """Whole numbers that mostly rise or fall in small steps, which are stored in their place."""

    values: np.ndarray


def packed(content: dict[str, Any]) -> str:
    """Deflated streams in base 64, a line each: the JSON, then each array that it points to."""
    arrays: dict[int, tuple[int, np.ndarray]] = {}

    def place(held: Steps | pd.DataFrame | np.ndarray) -> dict[str, Any]:
        if isinstance(held, pd.DataFrame):
            return {"frameOf": len(held), "columns": [_column(held[name]) for name in held]}
        if isinstance(held, Steps):
            return {"sumsOf": np.diff(held.values, prepend=0).astype(np.int32)}
        # An array that several parts hold is stored once.
        number, _ = arrays.setdefault(id(held), (len(arrays), held))
        return {"arrayOf": held.dtype.name, "number": number}

    line = json.dumps(content, default=place, separators=(",", ":"), allow_nan=False)
    parts: list[str | np.ndarray] = [line, *(array for _, array in arrays.values())]
    return "\n".join(b64encode(stream).decode() for stream in thread_map(_deflated, parts))


def compact(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers from 0 up, in the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))


def _column(column: pd.Series) -> dict[str, Any]:
    """Each distinct text is stored once."""
    if column.dtype.kind == "f":
        return {"name": column.name, "values": column.to_numpy(np.float32)}
    if column.dtype.kind in "biu":
        return {"name": column.name, "values": compact(column.to_numpy())}
    codes, texts = pd.factorize(column)
    return {"name": column.name, "values": compact(codes), "texts": texts.tolist()}


def _deflated(held: str | np.ndarray) -> bytes:
    """An array's first bytes come before all its second bytes, and so on.

    That compresses much better, and as well by runs alone as by the slower search for matches.
    """
    if isinstance(held, str):
        return zlib.compress(held.encode(), COMPRESSION)
    flat = held.astype(held.dtype.newbyteorder("<"), copy=False).ravel()
    deflater = zlib.compressobj(COMPRESSION, strategy=zlib.Z_RLE)
    planes = flat.view(np.uint8).reshape(-1, flat.itemsize).T
    # Each plane ends a block, so that it gets a Huffman code of its own.
    blocks = [deflater.compress(p.tobytes()) + deflater.flush(zlib.Z_BLOCK) for p in planes]
    return b"".join([*blocks, deflater.flush()])
