"""The manifest: which files make a dataset, and what each was built from."""

import re
import tomllib
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from gpu_starplast.errors import InputError
from gpu_starplast.io.entries import (
    Document,
    Entry,
    ExperimentEntry,
    GenesEntry,
    LayerEntry,
    StandardEntry,
    checked,
    is_standard,
    trusted,
)
from gpu_starplast.names import find_name, suggest

ORGANISMS = Path(__file__).with_name("organisms")
E = TypeVar("E", bound=Entry)


@dataclass
class Manifest:
    """The checked entries of a manifest."""

    name: str = ""
    genes: GenesEntry | None = None
    aliases: tuple[Any, ...] = ()
    layers: dict[str, LayerEntry] = field(default_factory=dict)
    experiments: dict[str, ExperimentEntry] = field(default_factory=dict)
    standards: dict[str, StandardEntry] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, entry: Entry, where: str = "") -> None:
        """Add an entry under a free name. Only a shipped standard gives way to one."""
        if (same := find_name(name, self.standards)) and ORGANISMS in _parents(
            self.standards[same]
        ):
            del self.standards[same]
            self.notes.append(f"Your {name} replaces the shipped standard of that name.")
        if name in self.layers or name in self.experiments or name in self.standards:
            raise InputError(
                f"{where}{name!r} names two layers, experiments or standards. Rename one."
            )
        if isinstance(entry, LayerEntry):
            self.layers[name] = entry
        elif isinstance(entry, StandardEntry):
            self.standards[name] = entry
        elif isinstance(entry, ExperimentEntry):
            self.experiments[name] = entry

    def entries(self) -> dict[str, Entry]:
        """The layers, experiments and standards."""
        return {**self.layers, **self.experiments, **self.standards}


def _parents(entry: Entry) -> Sequence[Path]:
    return entry.data.parents if isinstance(entry.data, Path) else ()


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
    if isinstance(dataset, str) and (name := find_name(dataset, shipped)):
        return shipped[name]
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
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a TOML manifest in UTF-8 ({error}). "
            "Files of data are given with --edges or --table."
        ) from None
    make = trusted if path in shipped_manifests().values() else checked
    document = make(Document, keys, str(path))
    manifest = Manifest(path.resolve().parent.name)
    if document.extends is not None:
        if path.resolve() in extending:
            raise InputError(f"{path} extends itself.")
        parent = locate(document.extends, path.parent)
        manifest = read_manifest(parent, extending=(*extending, path.resolve()))

    def entry(kind: type[E], label: str, keys: Any) -> E:
        made = make(kind, keys, f"{path}, [{label}]")
        return made if made.path is None else replace(made, data=_beside(path, made.path))

    if document.genes is not None:
        genes = entry(GenesEntry, "genes", document.genes)
        if genes.aliases is not None:
            manifest.aliases += (_beside(path, genes.aliases),)
        if document.genes.keys() != {"aliases"}:
            if manifest.genes or genes.path is None:
                raise InputError(
                    f"{path}, [genes]: give aliases alone, or the dataset's only gene table."
                )
            manifest.genes = genes
    for name, keys in document.layers.items():
        kind = StandardEntry if is_standard(keys) else LayerEntry
        manifest.add(name, entry(kind, f"layers.{name}", keys), f"{path}: ")
    for name, keys in document.experiments.items():
        manifest.add(name, entry(ExperimentEntry, f"experiments.{name}", keys), f"{path}: ")
    if document.name is not None:
        manifest.name = document.name
    return manifest


def _beside(manifest: Path, name: str) -> Path:
    return manifest.parent / Path(name.replace("\\", "/")).expanduser()
