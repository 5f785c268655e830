"""Loading a dataset from a manifest, from loose files or from objects in memory."""

import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_starplast.backend.protocol import Backend
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.io import headings
from gpu_starplast.io.assembly import assemble
from gpu_starplast.io.files import format_suffix, stem
from gpu_starplast.io.formats.starplast import installation_manifest, nodes_beside
from gpu_starplast.io.gathering import gather
from gpu_starplast.io.manifest import (
    Entry,
    Manifest,
    check_entry,
    free_name,
    locate,
    read_manifest,
)

_MOST_THREADS = 8  # more only wait for the interpreter's lock, and each holds a layer in memory
# Downloads whose own names would make unwieldy names for layers.
_SHORT_NAMES = {
    r"protein\.(physical\.)?links": "string",
    r"^biogrid\b": "biogrid",
    "^orthogroups$": "orthogroup",
}


def load_dataset(
    dataset: str | Path | None = None,
    *,
    edges: Any = (),
    tables: Any = (),
    backend: str | Backend = "auto",
) -> Dataset:
    """Load a dataset, add files to it, or make one of files alone.

    `dataset` is "toxoplasma", "plasmodium", either followed by "/as-published", a manifest, its
    folder, or a starplast installation's `graph.npz`. `edges` and `tables` are lists of paths, or
    anything that `Dataset.from_frames` takes. `backend` computes any correlation layers.

    >>> load_dataset("toxoplasma").genes.find("GRA17")
    1524
    """
    return load_manifest(manifest_for(dataset, edges, tables), backend)


def load_objects(
    name: str, genes: Any, aliases: Any, edges: Any, tables: Any, backend: str | Backend
) -> Dataset:
    """The work of `Dataset.from_frames`."""
    entry = {} if genes is None else _entry(genes, "genes", "genes")
    columns = list(map(str, getattr(entry.get("data"), "columns", ())))
    for role, patterns in headings.ROLES.items():
        if found := headings.ranked(columns, patterns):
            entry.setdefault(role, found[0])
    if isinstance(aliases, Mapping):
        aliases = {"alias": list(aliases), "gene_id": list(aliases.values())}
    manifest = Manifest(name, entry, () if aliases is None else (_data(aliases),))
    return load_manifest(_extended(manifest, edges, tables), backend)


def load_manifest(manifest: Manifest, backend: str | Backend) -> Dataset:
    """Read and check all that a manifest names."""
    with thread_pool() as pool:
        return assemble(manifest, gather(manifest, pool), pool, backend)


def thread_pool() -> ThreadPoolExecutor:
    """The threads that read files and sort edges."""
    return ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))


def manifest_for(dataset: str | Path | None, edges: Any, tables: Any) -> Manifest:
    """A dataset's manifest with further files added, or one for those files alone."""
    if dataset is not None:
        if not isinstance(dataset, str | os.PathLike):
            raise InputError("A dataset is a name or a path. Give objects as edges= or tables=.")
        path = locate(dataset)
        base = installation_manifest(path) if format_suffix(path) == ".npz" else read_manifest(path)
        return _extended(base, edges, tables)
    manifest = _extended(Manifest(), edges, tables)
    # An installation's two files, given one by one, still have their provenance.
    for graph, graph_entry in manifest.layers.items():
        for nodes, entry in manifest.experiments.items():
            paths = graph_entry.get("data"), entry.get("data")
            if all(isinstance(p, Path) for p in paths) and paths[1] == nodes_beside(paths[0]):  # type: ignore[arg-type]
                edges = {name: each for name, each in manifest.layers.items() if name != graph}
                tables = {n: each for n, each in manifest.experiments.items() if n != nodes}
                return _extended(installation_manifest(graph_entry["data"]), edges, tables)
    names = [*manifest.layers, *manifest.experiments]
    return replace(manifest, name=", ".join(names[:3]) + (" and more" if names[3:] else ""))


def refuse_overwriting(output: Path | None, dataset: str | None, edges: Any, tables: Any) -> None:
    """Refuse to write over a file that the dataset is read from."""
    if output is None or not output.exists():
        return
    manifest = manifest_for(dataset, edges, tables)
    entries = (manifest.genes, *manifest.layers.values(), *manifest.experiments.values())
    inputs = [*(entry.get("data") for entry in entries), *manifest.aliases]
    for path in (*inputs, dataset and locate(dataset)):
        if isinstance(path, Path) and path.exists() and path.samefile(output):
            raise InputError(f"{output} is an input. Choose another name with -o.")


def _extended(manifest: Manifest, edges: Any, tables: Any) -> Manifest:
    sections = {"layers": dict(manifest.layers), "experiments": dict(manifest.experiments)}
    for (section, entries), given in zip(sections.items(), (edges, tables), strict=True):
        named = isinstance(given, Mapping)
        for name, item in given.items() if named else enumerate(_listed(given)):
            entry = _entry(item, section, f"{section}[{name!r}]")
            taken = {*sections["layers"], *sections["experiments"]}
            if named and name in taken:
                raise InputError(f"{name!r} names two layers or experiments. Rename one.")
            entries[str(name) if named else free_name(_name(entry, section), taken)] = entry
    return replace(manifest, **sections)  # type: ignore[arg-type]


def _listed(given: Any) -> list[Any]:
    """One path or object as a list of one."""
    if given is None:
        return []
    matrix_with_names = isinstance(given, tuple) and len(given) == 2 and hasattr(given[0], "tocoo")
    several = isinstance(given, list | tuple | set) or hasattr(given, "__next__")
    return list(given) if several and not matrix_with_names else [given]


def _entry(item: Any, section: str, where: str) -> Entry:
    keys = dict(item) if isinstance(item, Mapping) else {"data": item}
    if "path" in keys:
        keys["data"] = keys.pop("path")
    stated = {key: value for key, value in keys.items() if key != "data"}
    check_entry(stated | {"path": ""} if "data" in keys else stated, section, where)
    return stated | ({"data": _data(keys["data"])} if "data" in keys else {})


def _data(data: Any) -> Any:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else data


def _name(entry: Entry, section: str) -> str:
    if not isinstance(entry.get("data"), Path):
        return "edges" if section == "layers" else "table"
    name = stem(entry["data"])
    return next((short for p, short in _SHORT_NAMES.items() if re.search(p, name.lower())), name)
