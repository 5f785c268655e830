"""The manifest: which files make a dataset, and what each was built from."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gpu_starplast.errors import InputError

ORGANISMS = Path(__file__).with_name("organisms")
Entry = dict[str, Any]

# Each key's type, or the words it may be. A list is a list of text.
_KEYS: dict[str, dict[str, Any]] = {
    "manifest": {"name": str, "genes": dict, "layers": dict, "experiments": dict},
    "genes": dict.fromkeys(("path", "id", "symbol", "description", "group", "aliases"), str),
    "layers": {
        "path": str,
        "title": str,
        "kind": ("measured", "annotation", "literature", "derived"),
        "built_from": list,
    },
    "experiments": {
        "path": str,
        "columns": list,
        "title": str,
        "source": str,
        "kind": ("measured", "literature", "derived"),
        "built_from": list,
    },
}
_TYPE_NAMES = {str: "text", list: "a list of text", dict: "a table", int: "a whole number"}


@dataclass(frozen=True)
class Manifest:
    """The checked entries of a manifest. Their paths are relative to `folder`."""

    name: str = ""
    folder: Path = Path()
    genes: Entry = field(default_factory=dict)
    layers: dict[str, Entry] = field(default_factory=dict)
    experiments: dict[str, Entry] = field(default_factory=dict)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a misspelt one, or lists the first few."""
    names = {str(each).lower(): str(each) for each in known}
    if near := get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {names[near[0]]!r}?"
    listed = ", ".join(list(names.values())[:12]) + (", ..." if len(names) > 12 else "")
    return f"Choose from: {listed}." if names else "There is none to choose from."


def locate(dataset: str | Path) -> Path:
    """The manifest meant by a path, a folder, "toxoplasma" or "toxoplasma/as-published"."""
    shipped = {
        f"{path.parent.name}/{path.stem}".removesuffix("/dataset"): path
        for path in sorted(ORGANISMS.glob("*/*.toml"), reverse=True)
    }
    if isinstance(dataset, str) and dataset.lower() in shipped:
        return shipped[dataset.lower()]
    path = Path(dataset).expanduser()
    if path.is_dir():
        path = path / "dataset.toml"
        if not path.is_file():
            raise InputError(f"{dataset} holds no dataset.toml. `gpu-starplast init` writes one.")
    if not path.is_file():
        hint = suggest(str(dataset), shipped)
        raise InputError(f"{dataset} is neither a manifest nor a shipped organism. {hint}")
    return path


def read_manifest(path: Path) -> Manifest:
    """Read a manifest, refusing any key or value that it does not know."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} is not a TOML manifest ({error}). Give data files with --edges or --table."
        ) from None
    return checked_manifest(document, str(path), path.parent)


def checked_manifest(document: Entry, where: str, folder: Path) -> Manifest:
    """The manifest that a parsed document describes."""
    _check(document, "manifest", where)
    if "genes" in document:
        _check(document["genes"], "genes", f"{where}, [genes]", needs=("path",))
    for section, needs in (("layers", ("path",)), ("experiments", ("columns", "path"))):
        for name, entry in document.get(section, {}).items():
            _check(entry, section, f"{where}, [{section}.{name}]", needs=needs)
    return Manifest(**{"name": folder.resolve().name, **document}, folder=folder)


def _check(entry: Any, section: str, where: str, needs: tuple[str, ...] = ()) -> None:
    if not isinstance(entry, dict):
        raise InputError(f"{where} must be a table of keys, not {entry!r}.")
    keys = _KEYS[section]
    for key, value in entry.items():
        if key not in keys:
            raise InputError(f"{where}: unknown key {key!r}. {suggest(key, keys)}")
        wanted = keys[key]
        if isinstance(wanted, tuple):
            if value not in wanted:
                raise InputError(f"{where}: {key} is {value!r}; use one of {', '.join(wanted)}.")
        elif type(value) is not wanted or (
            wanted is list and not all(isinstance(item, str) for item in value)
        ):
            raise InputError(f"{where}: {key} must be {_TYPE_NAMES[wanted]}, not {value!r}.")
    if needs and not any(key in entry for key in needs):
        raise InputError(f"{where} needs {' or '.join(needs)}.")
