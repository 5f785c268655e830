"""What a format must provide."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from gpu_starplast.io.formats.base.parsed import KnownGenes, ParsedInput
from gpu_starplast.io.tables.file import File, format_suffix
from gpu_starplast.io.tables.table import RawTable


def _never(_: Any) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Format:
    """How to recognise one kind of input, and how to read it.

    Most formats are tables, and need only `recognises` and `read`. One with a layout of its own,
    such as GMT, has `claims` and `load` instead of `recognises`.
    """

    name: str  # the manifest's `format`
    title: str  # for messages
    holds: Literal["edges", "genes", "sets"]
    read: Callable[[RawTable, Any, KnownGenes], Sequence[ParsedInput]]  # table, options, genes
    recognises: Callable[[RawTable], bool] = _never
    claims: Callable[[Any], bool] = _never  # takes a `File`, or an object in memory
    load: Callable[[Any, str], list[RawTable]] | None = None  # takes the same, and its name
    gives_groups: bool = False  # whether its sets also serve as a table of gene groups
    needs_genes: bool = False  # read after the other files, whose genes decide the species


def has_suffix(*suffixes: str) -> Callable[[Any], bool]:
    """A `claims` for files with one of these suffixes, packed or not."""
    return lambda data: isinstance(data, File) and format_suffix(data.path) in suffixes


def starts_with(pattern: str) -> Callable[[Any], bool]:
    """A `claims` for files that have, near their top, a line which starts with the pattern."""
    start = re.compile(rf'(?im)^"?(?:{pattern})')
    return lambda data: isinstance(data, File) and bool(start.search(data.head))
