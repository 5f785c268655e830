"""The leakage guard: what may never be evidence, and what leaves with something held out."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from gpu_starplast.dataset.dataset import Dataset, Experiment, Layer
from gpu_starplast.errors import InputError
from gpu_starplast.evidence.association import (
    associated_columns,
    giveaway_columns,
    layers_restating,
)
from gpu_starplast.names import matching_names

_NEVER = {
    "literature": "literature follows attention, not biology",
    "derived": "derived from other evidence",
}


@dataclass(frozen=True)
class Removal:
    what: str  # "layer" or "column"
    name: str
    reason: str


def removed_names(removals: Iterable[Removal], what: str) -> set[str]:
    return {removal.name for removal in removals if removal.what == what}


def never_evidence(data: Dataset) -> list[Removal]:
    return _removals(
        data, {name: _NEVER[s.kind] for name, s in _sources(data).items() if s.kind in _NEVER}
    )


def closure(data: Dataset, source: str) -> list[Removal]:
    """A layer or experiment, all it was built from, and all that is built from any of those."""
    sources = _sources(data)
    reasons = {source: "held out"}
    queue = [source]
    for name in queue:
        for origin in sources[name].built_from:
            if origin not in sources:
                raise InputError(f"{name!r} is built from {origin!r}, which the dataset lacks.")
            if origin not in reasons:
                reasons[origin] = f"{name} is built from {origin}"
                queue.append(origin)
    return _removals(data, reasons | _built_from(data, reasons))


def exclusion(data: Dataset, label: str) -> list[Removal]:
    """Everything through which a column, experiment or layer could reach the model."""
    columns = [*data.labels.columns, *data.measurements.columns]
    matches = _matching(label, [*columns, *_sources(data)])
    removals: list[Removal] = []
    for name in matches:
        if name in _sources(data):
            removals += closure(data, name)
        if name in columns:
            removals += _column_exclusion(data, name)
    return distinct_removals(removals)


def built_on(data: Dataset, removals: Iterable[Removal]) -> list[Removal]:
    """All that is built from these layers, or from the experiments of these columns."""
    removals = list(removals)
    columns = removed_names(removals, "column")
    homes = [name for name, each in data.experiments.items() if columns.intersection(each.columns)]
    return _removals(data, _built_from(data, [*sorted(removed_names(removals, "layer")), *homes]))


def distinct_removals(removals: Iterable[Removal]) -> list[Removal]:
    """Each layer and column once, with its first reason."""
    first: dict[tuple[str, str], Removal] = {}
    for removal in removals:
        first.setdefault((removal.what, removal.name), removal)
    return list(first.values())


def _column_exclusion(data: Dataset, label: str) -> list[Removal]:
    homes = {c: name for name, experiment in data.experiments.items() for c in experiment.columns}
    removals = [Removal("column", label, "held out")]
    if label in homes:
        removals += closure(data, homes[label])
    restating = [
        Removal("layer", layer, f"its edges join genes of one {label}")
        for layer in layers_restating(data, label)
    ]
    for column, strength in associated_columns(data, label).items():
        restating.append(Removal("column", column, f"associated with {label} at {strength:.2f}"))
        if column in data.layers:
            removals += closure(data, column)
    for column, reason in giveaway_columns(data, label).items():
        restating.append(Removal("column", column, f"{reason} of {label}"))
    removals += [*restating, *built_on(data, restating)]
    return removals


def _matching(label: str, names: list[str]) -> list[str]:
    """Every name that the label spells, in any letter case. Fails closed: none is an error."""
    if matches := matching_names(label, names):
        return matches
    near = get_close_matches(label.strip().casefold(), names, n=3)
    hint = f" Did you mean {' or '.join(dict.fromkeys(near))}?" if near else ""
    raise InputError(
        f"Cannot exclude {label!r}: no column, experiment or layer has that name.{hint}"
    )


def _built_from(data: Dataset, origins: Iterable[str]) -> dict[str, str]:
    queue, reasons = list(origins), {}
    for origin in queue:
        for name, source in _sources(data).items():
            if origin in source.built_from and name not in queue:
                reasons[name] = f"{name} is built from {origin}"
                queue.append(name)
    return reasons


def _sources(data: Dataset) -> dict[str, Layer | Experiment]:
    return {**data.layers, **data.experiments}


def _removals(data: Dataset, reasons: dict[str, str]) -> list[Removal]:
    removals = []
    for name, reason in reasons.items():
        if name in data.layers:
            removals.append(Removal("layer", name, reason))
        else:
            removals += [Removal("column", c, reason) for c in data.experiments[name].columns]
    return removals
