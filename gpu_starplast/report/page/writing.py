"""Putting the template, the styles, the scripts and the data into one file."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing
from gpu_starplast.report.captions import COLOURS, PAGE_SUFFIXES
from gpu_starplast.report.page.content import page_content
from gpu_starplast.space import Space

# They run as one module, in this order.
SCRIPTS = (
    *("elements", "data", "downloads", "search", "evidence"),
    *("network", "gene", "gaps", "evaluation", "app"),
)
# Higher levels save a few per cent and take several times as long.
COMPRESSION = 3


def write_page(space: Space, path: str | Path) -> None:
    """Write one HTML file that works offline: gene search, neighbourhoods, gaps, evaluation."""
    if Path(path).suffix.lower() not in PAGE_SUFFIXES:
        raise InputError(f"A browser would not open {path} as a page. End it in .html.")
    check_writable(path)
    script = "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    colours = " ".join(f"--{name}: {colour};" for name, colour in COLOURS.items())
    page = Template(_asset("page.html")).substitute(
        name=escape(space.contents.name),
        styles=f":root {{ {colours} }}\n{_asset('page.css')}",
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=_packed(page_content(space)),
    )
    with replacing(path) as scratch:
        scratch.write_bytes(page.encode())


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _packed(content: dict[str, Any]) -> str:
    """A line of JSON, then the arrays that it points to; deflated, in base 64.

    No character of users' text reaches the HTML parser. An array's first bytes come before all
    its second bytes, and so on, which compresses much better.
    """
    arrays = bytearray()

    def place(array: np.ndarray) -> dict[str, Any]:
        flat, start = array.astype(array.dtype.newbyteorder("<")).ravel(), len(arrays)
        arrays.extend(flat.view(np.uint8).reshape(-1, flat.itemsize).T.tobytes())
        return {"arrayOf": array.dtype.name, "start": start, "length": flat.size}

    line = json.dumps(content, default=place, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(line.encode() + b"\n" + arrays, COMPRESSION)).decode()
