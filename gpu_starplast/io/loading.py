"""Loading a dataset from a manifest, from loose files or from objects in memory."""

import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpu_starplast.backend.protocol import Backend
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.io.assembly import assemble
from gpu_starplast.io.entries import (
    Entry,
    ExperimentEntry,
    GenesEntry,
    LayerEntry,
    StandardEntry,
    checked,
    is_standard,
    stated_keys,
)
from gpu_starplast.io.formats.starplast import nodes_beside
from gpu_starplast.io.gathering import gather
from gpu_starplast.io.installation import installation_manifest
from gpu_starplast.io.manifest import (
    Manifest,
    free_name,
    locate,
    read_manifest,
)
from gpu_starplast.io.standards import is_set_mapping
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.file import format_suffix, stem

_MOST_THREADS = 8  # more only wait for the GIL, and each holds a layer in memory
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
    known: Any = (),
    backend: str | Backend = "auto",
) -> Dataset:
    """Load a dataset, add files to it, or make one of files alone.

    Parameters
    ----------
    dataset
        "toxoplasma", "plasmodium", either followed by "/as-published", a manifest, its folder,
        or a starplast installation's `graph.npz`.
    edges, tables
        Networks and tables of genes: lists of paths, or whatever `Dataset.from_frames` takes.
    known
        Standards: curated gene sets or pairs, which are targets and never evidence. A list of
        paths, frames or dicts of set names to genes; or a dict that gives each of those a name.
    backend
        Computes any correlation layers.

    Examples
    --------
    >>> load_dataset("toxoplasma").genes.find("GRA17")
    1524
    """
    return load_manifest(manifest_for(dataset, edges, tables, known), backend)


def from_frames(
    edges: Any = (),
    tables: Any = (),
    *,
    genes: Any = None,
    aliases: Any = None,
    known: Any = (),
    name: str = "dataset",
    backend: str | Backend = "auto",
) -> Dataset:
    """A dataset from objects in memory, under the same rules as files.

    Any object may be a path instead, or a dict of manifest keys with the object under "data".

    Parameters
    ----------
    edges
        Maps names to frames of pairs, networkx graphs or `(matrix, gene names)`.
    tables
        Maps names to frames with a row for each gene, or to AnnData.
    genes
        A frame or a list that fixes the genes. By default they are all that the inputs name.
    aliases
        Maps other names to gene ids.
    known
        Standards, as for `load_dataset`.
    name
        What reports call the dataset.
    backend
        Computes any correlation layers.

    Examples
    --------
    >>> ppi = [("A", "B"), ("B", "C")]
    >>> data = Dataset.from_frames({"ppi": {"data": ppi, "kind": "annotation"}})
    >>> len(data.genes), len(data.layers["ppi"])
    (3, 2)
    """
    entry = None
    if genes is not None:
        given = _entry(GenesEntry, genes, "genes")
        columns = list(map(str, getattr(given.data, "columns", ())))
        found = {role: headings.ranked(columns, form) for role, form in headings.ROLES.items()}
        roles: dict[str, Any] = {role: names[0] for role, names in found.items() if names}
        entry = GenesEntry(**roles | stated_keys(given))
    if isinstance(aliases, Mapping):
        aliases = {"alias": list(aliases), "gene_id": list(aliases.values())}
    manifest = Manifest(name, entry, () if aliases is None else (_data(aliases),))
    return load_manifest(_extended(manifest, edges, tables, known), backend)


# `Dataset` may not import the readers, so it gets this constructor here. The public name
# `gpu_starplast.Dataset` is taken from this module, and so always has it.
Dataset.from_frames = staticmethod(from_frames)


def load_manifest(manifest: Manifest, backend: str | Backend) -> Dataset:
    """Read and check all that a manifest names."""
    with thread_pool() as pool:
        return assemble(manifest, gather(manifest, pool), pool, backend)


def thread_pool() -> ThreadPoolExecutor:
    """The threads that read files and sort edges. Arrow's count follows `--threads`."""
    return ThreadPoolExecutor(min(_MOST_THREADS, pa.cpu_count()))


def manifest_for(
    dataset: str | Path | None, edges: Any = (), tables: Any = (), known: Any = ()
) -> Manifest:
    """A dataset's manifest with further files added, or one for those files alone."""
    if dataset is not None:
        if not isinstance(dataset, str | os.PathLike):
            raise InputError("A dataset is a name or a path. Give objects as edges= or tables=.")
        path = locate(dataset)
        base = installation_manifest(path) if format_suffix(path) == ".npz" else read_manifest(path)
        return _extended(base, edges, tables, known)
    manifest = _extended(Manifest(), edges, tables, known)
    # An installation's two files, given one by one, still have their provenance.
    for graph, layer in manifest.layers.items():
        for nodes, table in manifest.experiments.items():
            in_files = isinstance(layer.data, Path) and isinstance(table.data, Path)
            if in_files and table.data == nodes_beside(layer.data):
                del manifest.layers[graph], manifest.experiments[nodes]
                base = installation_manifest(layer.data)
                return _extended(base, manifest.layers, manifest.experiments, manifest.standards)
    names = [*manifest.layers, *manifest.experiments]
    manifest.name = ", ".join(names[:3]) + (" and more" if names[3:] else "")
    return manifest


def refuse_overwriting(
    output: Path | None, dataset: str | None, edges: Any, tables: Any, known: Any = ()
) -> None:
    """Refuse to write over a file that the dataset is read from."""
    if output is None or not output.exists():
        return
    manifest = manifest_for(dataset, edges, tables, known)
    entries = (manifest.genes, *manifest.entries().values())
    inputs = [*(entry.data for entry in entries if entry), *manifest.aliases]
    for path in (*inputs, dataset and locate(dataset)):
        if isinstance(path, Path) and path.exists() and path.samefile(output):
            raise InputError(f"{output} is an input. Choose another name with -o.")


def _extended(manifest: Manifest, edges: Any, tables: Any, known: Any) -> Manifest:
    """The manifest, with an entry added for each file or object."""
    uses: tuple[tuple[type[Entry], Any, str], ...] = (
        (LayerEntry, edges, "edges"),
        (ExperimentEntry, tables, "table"),
        (StandardEntry, [known] if is_set_mapping(known) else known, "known"),
    )
    for kind, given, default_name in uses:
        named = isinstance(given, Mapping)
        for name, item in given.items() if named else enumerate(_listed(given)):
            entry = _entry(kind, item, f"{default_name}[{name!r}]")
            if not named:
                # A standard in a file is asked for by the file's name, so it is never renamed.
                keeps_name = kind is StandardEntry and isinstance(entry.data, Path)
                taken = {*manifest.layers, *manifest.experiments}
                taken |= {*manifest.standards} if kind is StandardEntry else set()
                name = free_name(_name(entry, default_name), () if keeps_name else taken)
            manifest.add(str(name), entry)
    return manifest


def _listed(given: Any) -> list[Any]:
    """One path or object as a list of one."""
    if given is None:
        return []
    matrix_with_names = isinstance(given, tuple) and len(given) == 2 and hasattr(given[0], "tocoo")
    several = isinstance(given, list | tuple | set) or hasattr(given, "__next__")
    return list(given) if several and not matrix_with_names else [given]


def _entry(kind: type[Entry], item: Any, where: str) -> Entry:
    """The entry for a path, an object, or a dict of manifest keys."""
    if isinstance(item, Entry):
        return item
    if not isinstance(item, Mapping) or (kind is StandardEntry and is_set_mapping(item)):
        return kind(data=_data(item))
    keys = dict(item)
    data = keys.pop("path", keys.pop("data", None))
    kind = StandardEntry if kind is LayerEntry and is_standard(keys) else kind
    entry = checked(kind, keys if data is None else keys | {"path": ""}, where)
    return replace(entry, path=None, data=_data(data))


def _data(data: Any) -> Any:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else data


def _name(entry: Entry, default: str) -> str:
    if not isinstance(entry.data, Path):
        return default
    name = stem(entry.data)
    if isinstance(entry, StandardEntry):
        return name
    return next((short for p, short in _SHORT_NAMES.items() if re.search(p, name.lower())), name)
