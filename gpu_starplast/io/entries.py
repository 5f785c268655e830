"""The entries of a manifest, as typed objects, and checking the keys that a user gave for one."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, TypeVar

from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.options import (
    FRACTION,
    POSITIVE,
    EdgeOptions,
    FormatOptions,
    TableOptions,
)
from gpu_starplast.io.formats.registry import FORMATS
from gpu_starplast.names import suggest

T = TypeVar("T")
PROVENANCE = ("title", "source", "kind", "built_from")  # the keys that do not affect reading
_CORRELATION_KEYS = {"correlate", "partners", "min_correlation"}
_ADAPTERS: dict[type, Any] = {}
# What a value must be, by the type of pydantic's error.
_EXPECTED = {
    "string_type": "text",
    "tuple_type": "a list of text",
    "dict_type": "a table",
    "bool_type": "true or false",
    **dict.fromkeys(("int_type", "greater_than"), "a whole number above zero"),
    **dict.fromkeys(
        ("float_type", "greater_than_equal", "less_than_equal"), "a number from 0 to 1"
    ),
}


@dataclass(frozen=True, kw_only=True)
class Document:
    """The top level of a manifest."""

    name: str | None = None
    extends: str | None = None
    genes: dict[str, Any] | None = None
    layers: dict[str, Any] = field(default_factory=dict)
    experiments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Entry(FormatOptions):
    """One input. `data` is the file that `path` names, or an object given in Python."""

    needs_one_of: ClassVar[tuple[str, ...]] = ("path",)
    path: str | None = None
    data: Any = None


@dataclass(frozen=True, kw_only=True)
class GenesEntry(Entry, TableOptions):
    """`[genes]`."""

    needs_one_of = ("path", "aliases")
    aliases: str | None = None


@dataclass(frozen=True, kw_only=True)
class LayerEntry(Entry, EdgeOptions):
    """`[layers.NAME]`."""

    needs_one_of = ("path", "correlate")
    title: str | None = None
    source: str | None = None
    kind: Literal["measured", "annotation", "standard", "literature", "derived"] | None = None
    built_from: tuple[str, ...] = ()
    part: str | None = None
    largest_set: int | None = field(default=None, metadata=POSITIVE)
    correlate: str | None = None
    partners: int | None = field(default=None, metadata=POSITIVE)
    min_correlation: float | None = field(default=None, metadata=FRACTION)


@dataclass(frozen=True, kw_only=True)
class StandardEntry(Entry, EdgeOptions):
    """`[layers.NAME]` with `kind = "standard"`."""

    kind: Literal["standard"] = "standard"
    title: str = ""
    source: str = ""
    part: str | None = None


@dataclass(frozen=True, kw_only=True)
class ExperimentEntry(Entry, TableOptions):
    """`[experiments.NAME]`."""

    needs_one_of = ("path", "columns")
    title: str | None = None
    source: str | None = None
    kind: Literal["measured", "literature", "derived"] | None = None
    built_from: tuple[str, ...] = ()


def is_standard(keys: Any) -> bool:
    """Whether the keys given for a layer make it a standard."""
    return isinstance(keys, Mapping) and keys.get("kind") == "standard"


def stated_keys(entry: Any) -> dict[str, Any]:
    """The fields of an entry that are set."""
    return {key: value for key, value in vars(entry).items() if value is not None}


def provenance(entry: Entry) -> dict[str, Any]:
    """What an entry says of its data, as arguments for a `Layer` or an `Experiment`."""
    return {key: value for key, value in stated_keys(entry).items() if key in PROVENANCE}


def trusted(kind: type[T], keys: Any, where: str) -> T:
    """Like `checked`, for the shipped manifests. The tests check those, which spares pydantic."""
    return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in keys.items()})


def checked(kind: type[T], keys: Any, where: str) -> T:
    """An entry, refusing unknown keys, values of the wrong type and keys that conflict."""
    from pydantic import TypeAdapter, ValidationError  # Slow, and loose files have no keys.

    if not isinstance(keys, dict):
        raise InputError(f"{where} must be a table of keys, not {keys!r}.")
    known = {each.name for each in fields(kind)} - {"data"}  # type: ignore[arg-type]
    if kind is GenesEntry:
        known.remove("columns")
    if kind is StandardEntry and keys.get("built_from") == []:  # left over from `init`
        keys = {key: value for key, value in keys.items() if key != "built_from"}
    for key in keys:
        if key not in known:
            raise InputError(f"{where}: unknown key {key!r}. {suggest(str(key), sorted(known))}")
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    try:
        # As JSON, a list may fill a tuple while all other types stay strict.
        entry = _ADAPTERS[kind].validate_json(json.dumps(keys, default=lambda _: {}), strict=True)
    except ValidationError as failure:
        error = failure.errors()[0]
        key = str(error["loc"][0])
        if error["type"] == "literal_error":
            expected = f"one of {error['ctx']['expected']}"
        else:
            cause = "tuple_type" if error["loc"][1:] else error["type"]
            expected = "a whole number" if key == "skip_rows" else _EXPECTED.get(cause, "different")
        raise InputError(f"{where}: {key} must be {expected}, not {keys[key]!r}.") from None
    if isinstance(entry, Entry):
        _check_combination(entry, set(keys), where)
    return entry


def _check_combination(entry: Entry, keys: set[str], where: str) -> None:
    if keys.isdisjoint(entry.needs_one_of):
        raise InputError(f"{where} needs {' or '.join(entry.needs_one_of)}.")
    if entry.format is not None and entry.format not in FORMATS:
        hint = suggest(entry.format, FORMATS)
        raise InputError(f"{where}: there is no format {entry.format!r}. {hint}")
    separator = "," if entry.separator is None else entry.separator
    if not re.fullmatch(r"(?a)tab|space|[\t !#-/:-@\[-`{-~]", separator):
        raise InputError(f'{where}: separator must be one mark, such as "," or "\\t", or "space".')
    if isinstance(entry, EdgeOptions) and entry.genes is not None and len(set(entry.genes)) != 2:
        raise InputError(f"{where}: genes must name two columns.")
    if "correlate" in keys or (isinstance(entry, ExperimentEntry) and "path" not in keys):
        unused = keys - {*PROVENANCE, *_CORRELATION_KEYS, "columns"}
    else:
        unused = keys & _CORRELATION_KEYS
    if unused:
        raise InputError(f"{where}: {min(unused)} would have no effect here. Remove it.")
