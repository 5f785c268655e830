"""Putting the template, the styles, the scripts and the data into one file."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing
from gpu_starplast.report.captions import COLOURS, PAGE_SUFFIXES
from gpu_starplast.report.page.content import page_content
from gpu_starplast.report.page.packing import packed
from gpu_starplast.space import Space

# They run as one module, in this order: what is known, the parts of views, and the views.
SCRIPTS = (
    *("elements", "unpacking", "place", "genes", "pairs", "sets", "enrichment", "candidates"),
    *("filter", "workbook", "downloads", "charts", "table", "profiles", "details", "evidence"),
    *("pair_table", "network", "search"),
    *("views/gene", "views/description", "views/gaps", "views/modules", "views/list"),
    *("views/evaluation", "app"),
)


def write_page(space: Space, path: str | Path) -> None:
    """Write one HTML file that works offline: genes, gaps, modules, gene lists and the evaluation.

    Parameters
    ----------
    space
        From `build` or `load_space`.
    path
        Ends in .html.
    """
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
        data=packed(page_content(space)),
    )
    with replacing(path) as scratch:
        scratch.write_bytes(page.encode())


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
