"""Loading a collection from a path, a TUDataset name or networkx graphs."""

import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_starplast.errors import InputError
from gpu_starplast.io.manifest import ORGANISMS
from gpu_starplast.names import find_name
from gpu_starplast.proxies.collection import GraphCollection, is_graph
from gpu_starplast.proxies.tu import MAX_BYTES, read_tu

TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"
# How long a server may stay silent.
TIMEOUT_SECONDS = 30


def load_collection(
    source: str | Path | GraphCollection | Iterable[Any],
    labels: Iterable[Any] | None = None,
    *,
    name: str | None = None,
    label: int | None = None,
) -> GraphCollection:
    """Read a collection of graphs. Weights, direction, repeats and self-loops are ignored.

    Parameters
    ----------
    source : str, Path or iterable of networkx graphs
        A TU zip or folder; a TUDataset name, which is downloaded once and cached; or graphs.
    labels : iterable, optional
        The class of each networkx graph. The default is each one's `graph.graph["label"]`.
    name : str, optional
        The collection's name in tables and messages.
    label : int, optional
        The column to use, from 1, where a TU file has several label columns.
    """
    if not isinstance(source, str | Path | GraphCollection):
        if not isinstance(source, Iterable):
            raise InputError(f"{source!r} is not a path, a TUDataset name or a list of graphs.")
        graphs = [source] if is_graph(source) else source
        return GraphCollection.from_networkx(graphs, labels, name=name or "graphs")
    if labels is not None:
        raise InputError("`labels` goes with networkx graphs; other collections bring their own.")
    if not isinstance(source, GraphCollection):
        source = read_tu(_locate(source), column=label)
    return replace(source, name=name) if name else source


def is_gene_dataset(source: str | Path) -> bool:
    """Whether this names a shipped organism, a manifest or its folder, and no TU collection."""
    if os.path.isdir(source):  # noqa: PTH112  (pathlib raises on an overlong name)
        return Path(source, "dataset.toml").is_file()
    organisms = [each.name for each in ORGANISMS.iterdir()]
    shipped = isinstance(source, str) and find_name(source.split("/")[0], organisms) is not None
    return Path(source).suffix == ".toml" or (shipped and not Path(source).suffix)


def _locate(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if is_gene_dataset(source):
        raise InputError(f"{source} is a gene dataset. Use gene_neighbourhoods to make its graphs.")
    if os.path.exists(path):  # noqa: PTH110
        return path
    if isinstance(source, Path) or not re.fullmatch(r"[A-Za-z0-9][\w-]{0,80}", source, re.ASCII):
        raise InputError(f"There is no file or folder {source}.")
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    cache = Path(os.environ.get("GPU_STARPLAST_CACHE") or Path(home) / "gpu-starplast")
    path = cache / "tudataset" / f"{source}.zip"
    if not path.is_file():
        _download(source, path)
    return path


def _download(name: str, path: Path) -> None:
    """Download beside the cache, and move the file in once it has proved to be a whole zip."""
    import zipfile
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    url = f"{(os.environ.get('GPU_STARPLAST_TU_URL') or TU_URL).rstrip('/')}/{name}.zip"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            partial = Path(folder) / path.name
            with urlopen(url, timeout=TIMEOUT_SECONDS) as reply, partial.open("wb") as file:
                while block := reply.read(2**20):
                    if file.tell() > MAX_BYTES:
                        raise OSError(f"it is over {MAX_BYTES >> 30} GB, the limit")
                    file.write(block)
            with zipfile.ZipFile(partial) as archive:
                archive.infolist()
            partial.replace(path)
    except (OSError, ValueError, HTTPException, zipfile.BadZipFile) as error:
        if isinstance(error, HTTPError) and error.code == 404:
            raise InputError(
                f"{name} is neither a file, a folder nor a collection at {url}. "
                "TUDataset names are case-sensitive."
            ) from None
        raise InputError(
            f"{name} is not a file or folder, and downloading {url} failed: {error}. "
            "Fetch the zip yourself and give its path."
        ) from None
