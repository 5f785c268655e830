"""The manifest: which files make a dataset, and what each was built from."""

import re
import tomllib
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gpu_starplast.errors import InputError
from gpu_starplast.names import suggest

ORGANISMS = Path(__file__).with_name("organisms")
# The keys of one table of a manifest. `path` has become `data`: a Path, or an object in memory.
Entry = dict[str, Any]

# Each key's type, or the words that it may be. A list is a list of text.
_TABLE_KEYS = {
    **dict.fromkeys(("path", "sheet", "id", "symbol", "description", "group", "species"), str),
    "labels": list,
    "genes_in": ("rows", "columns"),
}
_KEYS: dict[str, dict[str, Any]] = {
    "manifest": {"name": str, "extends": str, "genes": dict, "layers": dict, "experiments": dict},
    "genes": {**_TABLE_KEYS, "aliases": str},
    "layers": {
        **dict.fromkeys(("path", "title", "sheet", "part", "weight", "species", "correlate"), str),
        **dict.fromkeys(("taxon", "largest_set", "partners"), int),
        "kind": ("measured", "annotation", "literature", "derived"),
        "built_from": list,
        "format": ("edges", "string", "biogrid", "mitab", "sif", "gmt", "orthofinder", "starplast"),
        "genes": list,
        "stronger": ("larger", "smaller", "absolute", "signed"),
        "min_correlation": float,
    },
    "experiments": {
        **_TABLE_KEYS,
        **dict.fromkeys(("title", "source"), str),
        "columns": list,
        "kind": ("measured", "literature", "derived"),
        "built_from": list,
    },
}
_NEEDS = {
    "genes": ("path", "aliases"),
    "layers": ("path", "correlate"),
    "experiments": ("path", "columns"),
}
_TYPES = {
    str: "text",
    list: "a list of text",
    dict: "a table",
    int: "a whole number above zero",
    float: "a number from 0 to 1",
}
PROVENANCE = ("title", "source", "kind", "built_from")  # the keys that do not affect reading


@dataclass(frozen=True)
class Manifest:
    """The checked entries of a manifest."""

    name: str = ""
    genes: Entry = field(default_factory=dict)
    aliases: tuple[Any, ...] = ()
    layers: dict[str, Entry] = field(default_factory=dict)
    experiments: dict[str, Entry] = field(default_factory=dict)


def free_name(wanted: str, taken: Container[str]) -> str:
    """A name without spaces or separators that is not yet taken."""
    name = base = re.sub(r"[^\w.-]+", "_", wanted).strip("_") or "data"
    number = 1
    while name in taken:
        number += 1
        name = f"{base}_{number}"
    return name


def shipped_manifests() -> dict[str, Path]:
    """The manifests inside the package, by the names that users give them."""
    return {
        f"{path.parent.name}/{path.stem}".removesuffix("/dataset"): path
        for path in sorted(ORGANISMS.glob("*/*.toml"), reverse=True)
    }


def locate(dataset: str | Path, folder: Path = Path()) -> Path:
    """The file meant by a path, a folder, "toxoplasma" or "toxoplasma/as-published"."""
    shipped = shipped_manifests()
    if isinstance(dataset, str) and dataset.lower() in shipped:
        return shipped[dataset.lower()]
    path = folder / Path(dataset).expanduser()
    if path.is_file():
        return path
    if not path.is_dir():
        hint = suggest(str(dataset), shipped)
        raise InputError(f"{dataset} is neither a manifest nor a shipped organism. {hint}")
    for inside in ("dataset.toml", "graph.npz"):
        if (path / inside).is_file():
            return path / inside
    raise InputError(f"{dataset} holds no dataset.toml. `gpu-starplast init` writes one.")


def read_manifest(path: Path, *, extending: tuple[Path, ...] = ()) -> Manifest:
    """Read a manifest, refusing any key or value that it does not know."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} is not a TOML manifest in UTF-8 ({error}). "
            "Files of data are given with --edges or --table."
        ) from None
    check_entry(document, "manifest", str(path))
    base = Manifest(path.resolve().parent.name)
    if "extends" in document:
        if path.resolve() in extending:
            raise InputError(f"{path} extends itself.")
        parent = locate(document["extends"], path.parent)
        base = read_manifest(parent, extending=(*extending, path.resolve()))

    def entry(section: str, label: str, keys: Entry) -> Entry:
        check_entry(keys, section, f"{path}, [{label}]")
        files = {"data": keys.pop("path", None), "aliases": keys.pop("aliases", None)}
        return keys | {key: _beside(path, name) for key, name in files.items() if name is not None}

    genes = entry("genes", "genes", document["genes"]) if "genes" in document else {}
    aliases = (genes.pop("aliases"),) if "aliases" in genes else ()
    if genes and (base.genes or "data" not in genes):
        raise InputError(f"{path}, [genes]: give aliases alone, or the dataset's only gene table.")
    sections = {"layers": dict(base.layers), "experiments": dict(base.experiments)}
    for section, entries in sections.items():
        for name, keys in document.get(section, {}).items():
            if any(name in taken for taken in sections.values()):
                raise InputError(f"{path}: {name!r} names two layers or experiments. Rename one.")
            entries[name] = entry(section, f"{section}.{name}", keys)
    name = document.get("name", base.name)
    return Manifest(name, genes or base.genes, (*base.aliases, *aliases), **sections)


def _beside(manifest: Path, name: str) -> Path:
    return manifest.parent / Path(name.replace("\\", "/")).expanduser()


def check_entry(entry: Any, section: str, where: str) -> None:
    """Refuse unknown keys, values of the wrong type and keys that cannot go together."""
    if not isinstance(entry, dict):
        raise InputError(f"{where} must be a table of keys, not {entry!r}.")
    keys = _KEYS[section]
    for key, value in entry.items():
        if key not in keys:
            raise InputError(f"{where}: unknown key {key!r}. {suggest(key, keys)}")
        if not _fits(value, wanted := keys[key]):
            kind = _TYPES.get(wanted) or f"one of {', '.join(wanted)}"
            raise InputError(f"{where}: {key} must be {kind}, not {value!r}.")
    if section in _NEEDS and entry.keys().isdisjoint(_NEEDS[section]):
        raise InputError(f"{where} needs {' or '.join(_NEEDS[section])}.")
    if len(set(entry.get("genes", "ab"))) != 2 and section == "layers":
        raise InputError(f"{where}: genes must name two columns.")
    computing = {"correlate", "partners", "min_correlation"}
    if "correlate" in entry or (section == "experiments" and "path" not in entry):
        unused = entry.keys() - {*PROVENANCE, *computing, "columns"}
    else:
        unused = entry.keys() & computing
    if unused:
        raise InputError(f"{where}: {min(unused)} would have no effect here. Remove it.")


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, tuple):
        return value in wanted
    if wanted is list:
        return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    if wanted is float:
        return type(value) in (int, float) and 0 <= value <= 1
    return type(value) is wanted and (wanted is not int or value > 0)
