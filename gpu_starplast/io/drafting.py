"""Writing a manifest for loose files, with every choice that reading them made."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpu_starplast.errors import InputError
from gpu_starplast.io.assembly import assemble
from gpu_starplast.io.entries import Entry, stated_keys
from gpu_starplast.io.formats.base.ends import gene_columns, named_ends
from gpu_starplast.io.formats.base.options import FormatOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, ParsedInput, shared_names
from gpu_starplast.io.formats.edge_list import is_matrix
from gpu_starplast.io.formats.registry import open_input
from gpu_starplast.io.gathering import gather
from gpu_starplast.io.loading import manifest_for, thread_pool
from gpu_starplast.io.manifest import Manifest, free_name, shipped_manifests
from gpu_starplast.io.tables import headings
from gpu_starplast.names import find_name

_GUIDE = """\
# Paths are relative to this file. `gpu-starplast check` shows what it reads.
#
# kind        "measured", "annotation" (evidence, never a target), "standard" (a target, never
#             evidence), or "literature" or "derived" (never evidence).
# built_from  The experiments or layers that an entry was computed from. Name them, or a layer
#             will be tested on its own sources and look better than it is.
"""


def holds_edges(path: Path) -> bool:
    """Whether a file is a network rather than a table of genes."""
    opened = open_input(path, "", FormatOptions())
    table, found = max(opened, key=lambda each: len(each[0]))
    if found:
        return found.holds != "genes"
    if named_ends(table) or is_matrix(table):
        return True
    if not headings.ranked(table.names, headings.ROW_HEADINGS):
        with suppress(InputError):
            names, a, b = shared_names(*(table.cells[name] for name in gene_columns(table)))
            first, second = set(a.tolist()), set(b.tolist())
            return len(first) < len(a) or len(first) + len(second) > len(names)
    return False


def draft_manifest(
    folder: Path,
    *,
    dataset: str | None,
    edges: Sequence[Path],
    tables: Sequence[Path],
    known: Sequence[Path],
) -> tuple[str, list[str]]:
    """The text of a manifest to keep in `folder`, and the notes from reading its files.

    Files that cannot be used as they are still get a manifest, as its keys are often the cure.
    """
    manifest = manifest_for(dataset, edges, tables, known)
    base = manifest_for(dataset)
    if dataset and any(entry.part for entry in base.layers.values()):
        dataset, base = None, Manifest()  # an installation has no manifest to extend
    parts: dict[str, Sequence[ParsedInput]] = {}
    try:
        with thread_pool() as pool:
            read = gather(manifest, pool)
            data = assemble(manifest, read, pool, "numpy")
        notes, made = list(data.notes), {*data.layers, *data.experiments}
        parts = {**read.layers, **{file.name: file.sheets for file in read.tables if file.declared}}
    except InputError as error:
        notes, made = [f"It cannot be built yet. {error}"], set()
    top: dict[str, Any] = {"name": base.name if dataset else folder.resolve().name}
    if dataset:
        top["extends"] = dataset if find_name(dataset, shipped_manifests()) else Path(dataset)
    blocks = [_GUIDE, _keys(top, folder)]
    if manifest.genes and not base.genes:
        aliases = {"aliases": manifest.aliases[0]} if manifest.aliases else {}
        blocks.append(f"[genes]\n{_keys(stated_keys(manifest.genes) | aliases, folder)}")
    for section in ("layers", "experiments"):
        for name, entry in getattr(manifest, section).items():
            if name not in getattr(base, section):
                for own, keys in _entries(name, entry, parts.get(name, ()), made):
                    blocks.append(f"[{section}.{_key(own)}]\n{_keys(keys, folder)}")
    for name, entry in manifest.standards.items():
        if entry != base.standards.get(name):
            keys = {"data": entry.data} | {k: v for k, v in stated_keys(entry).items() if v}
            blocks.append(f"[layers.{_key(name)}]\n{_keys(keys, folder)}")
    return "\n".join(blocks), notes


def _entries(
    name: str, entry: Entry, sources: Sequence[ParsedInput], made: set[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """An entry for each channel or sheet, if all of them could be used."""
    names = [free_name(f"{name}_{each.part}", ()) if len(sources) > 1 else name for each in sources]
    keys = {"data": None} | stated_keys(entry)
    if not names or (len(names) > 1 and not made.issuperset(names)):
        yield name, keys
        return
    for own, source in zip(names, sources, strict=True):
        kind = source.kind if isinstance(source, EdgeList) else "measured"
        yield own, {"data": None, **source.choices, "kind": kind, **keys}


def _keys(entry: dict[str, Any], folder: Path) -> str:
    lines = []
    for key, value in entry.items():
        if key == "path":  # as written in another folder; `data` is the file itself
            continue
        if isinstance(value, Path):
            value = Path(os.path.relpath(value.resolve(), folder.resolve())).as_posix()
        # JSON's strings, numbers and lists are TOML's too.
        lines.append(
            f"{'path' if key == 'data' else key} = {json.dumps(value, ensure_ascii=False)}\n"
        )
    return "".join(lines)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)
