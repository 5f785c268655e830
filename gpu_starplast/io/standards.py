"""Curated sets and known pairs, with their genes numbered."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.entries import StandardEntry
from gpu_starplast.io.file_cache import FileCache
from gpu_starplast.io.formats.base.parsed import EdgeList, NothingMatches, ParsedInput, SetList
from gpu_starplast.io.formats.base.sets import set_list
from gpu_starplast.io.formats.registry import open_input
from gpu_starplast.io.layers import make_layer
from gpu_starplast.io.readers import choose_part, read_standard
from gpu_starplast.io.tables.file import stem
from gpu_starplast.numerics.pairs import Pairs


def read_gene_sets(sets: Any, genes: Genes, notes: list[str] | None = None) -> GeneSets:
    """Read gene sets, and keep those that have two or more of `genes`.

    Parameters
    ----------
    sets
        A file in any format that `--known` takes, a frame, or a dict of set names to genes.
    genes
        The genes of a dataset or space.
    notes
        A list that receives a sentence for each thing that was left out.
    """
    data = Path(sets).expanduser() if isinstance(sets, str | PathLike) else sets
    name = stem(data) if isinstance(data, Path) else "sets"
    return make_standard(name, StandardEntry(data=data), genes, [] if notes is None else notes)


def is_set_mapping(data: Any) -> bool:
    """Whether an object maps the names of sets to collections of genes."""

    def lists_genes(value: Any) -> bool:
        if isinstance(value, str | Mapping) or getattr(value, "ndim", 1) != 1:
            return False
        return isinstance(value, Collection) and not any(
            isinstance(each, tuple | list) for each in value
        )

    return isinstance(data, Mapping) and bool(data) and all(map(lists_genes, data.values()))


def make_standard(
    name: str, entry: StandardEntry, genes: Genes, notes: list[str], cache: FileCache | None = None
) -> GeneSets:
    """An entry's sets. All the sheets or channels of a file make one standard."""
    parts: list[ParsedInput]
    if is_set_mapping(entry.data):
        sets = np.repeat(np.arange(len(entry.data)), list(map(len, entry.data.values())))
        members = [str(gene) for each in entry.data.values() for gene in each]
        parts = [set_list(name, sets, members, list(map(str, entry.data)))]
    else:
        opened = cache.open(name, entry) if cache else open_input(entry.data, name, entry)
        parts = choose_part(name, read_standard(opened, entry, genes), entry.part)
    found: list[tuple[str, tuple[int, ...]]] = []
    failures = []
    for part in parts:
        try:
            found += _numbered_sets(part, genes)
            notes += part.notes
        except NothingMatches as error:
            failures.append(str(error))
    if not found:
        cause = failures[0] if failures else "None of its sets has two genes of the dataset."
        raise InputError(f"The standard {name} cannot be used. {cause}")
    notes += [f"Left out: {failure}" for failure in failures]
    return replace(_packed(name, found), title=entry.title, source=entry.source)


def _numbered_sets(part: ParsedInput, genes: Genes) -> list[tuple[str, tuple[int, ...]]]:
    """The name and the sorted genes of each set that has two or more."""
    if isinstance(part, EdgeList):
        pairs, ids = make_layer("", part, genes), genes.table["id"].tolist()
        ends = zip(pairs.a.tolist(), pairs.b.tolist(), strict=True)
        return [(f"{ids[a]} with {ids[b]}", (a, b)) for a, b in ends]
    assert isinstance(part, SetList)
    if not len(part.names):
        raise NothingMatches(f"{part.origin} lists no genes.")
    memberships = Pairs(part.sets, part.resolve(genes)[part.members])
    keys = np.sort(memberships[memberships.b >= 0].keys())
    memberships = Pairs.from_keys(keys[np.diff(keys, prepend=-1) > 0])
    starts = np.searchsorted(memberships.a, np.arange(len(part.set_names) + 1)).tolist()
    members = memberships.b.tolist()
    sets = [
        (name, tuple(members[start:end]))
        for name, start, end in zip(part.set_names, starts, starts[1:], strict=False)
        if end - start > 1
    ]
    if small := len(np.unique(part.sets)) - len(sets):
        part.note(f"sets with fewer than two genes of the dataset, left out: {small:,}.")
    return sets


def _packed(name: str, sets: list[tuple[str, tuple[int, ...]]]) -> GeneSets:
    """The distinct sets in order of name. Different sets with one name are numbered."""
    seen: Counter[str] = Counter()
    named = []
    for title, members in sorted(set(sets)):
        seen[title] += 1
        named.append((title if seen[title] == 1 else f"{title} [{seen[title]}]", members))
    names, genes = zip(*sorted(named), strict=True)
    offsets = np.cumsum([0, *map(len, genes)])
    return GeneSets(name, list(names), offsets, np.fromiter(chain.from_iterable(genes), np.int32))
