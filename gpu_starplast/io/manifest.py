"""The manifest: which files make a dataset, and what each was built from."""

import re
import tomllib
from collections import Counter
from collections.abc import Container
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
    checked,
    trusted,
)
from gpu_starplast.names import find_name, suggest

ORGANISMS = Path(__file__).with_name("organisms")
E = TypeVar("E", bound=Entry)


@dataclass(frozen=True)
class Manifest:
    """The checked entries of a manifest."""

    name: str = ""
    genes: GenesEntry | None = None
    aliases: tuple[Any, ...] = ()
    layers: dict[str, LayerEntry] = field(default_factory=dict)
    experiments: dict[str, ExperimentEntry] = field(default_factory=dict)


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
    base = Manifest(path.resolve().parent.name)
    if document.extends is not None:
        if path.resolve() in extending:
            raise InputError(f"{path} extends itself.")
        parent = locate(document.extends, path.parent)
        base = read_manifest(parent, extending=(*extending, path.resolve()))

    def entry(kind: type[E], label: str, keys: Any) -> E:
        made = make(kind, keys, f"{path}, [{label}]")
        return made if made.path is None else replace(made, data=_beside(path, made.path))

    genes, aliases = base.genes, base.aliases
    if document.genes is not None:
        own = entry(GenesEntry, "genes", document.genes)
        if own.aliases is not None:
            aliases = (*aliases, _beside(path, own.aliases))
        if document.genes.keys() != {"aliases"}:
            if genes or own.path is None:
                raise InputError(
                    f"{path}, [genes]: give aliases alone, or the dataset's only gene table."
                )
            genes = own
    layers, experiments = dict(base.layers), dict(base.experiments)
    for name, count in Counter(
        [*layers, *experiments, *document.layers, *document.experiments]
    ).items():
        if count > 1:
            raise InputError(f"{path}: {name!r} names two layers or experiments. Rename one.")
    for name, keys in document.layers.items():
        layers[name] = entry(LayerEntry, f"layers.{name}", keys)
    for name, keys in document.experiments.items():
        experiments[name] = entry(ExperimentEntry, f"experiments.{name}", keys)
    name = base.name if document.name is None else document.name
    return Manifest(name, genes, aliases, layers, experiments)


def _beside(manifest: Path, name: str) -> Path:
    return manifest.parent / Path(name.replace("\\", "/")).expanduser()
