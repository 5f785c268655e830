"""The measurements that the page draws, and the column that did most for an experiment's bar."""

from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.terms.by_experiment import ExperimentTerm
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.report.page import limits
from gpu_starplast.report.page.levels import levels_of
from gpu_starplast.report.page.packing import Steps, compact
from gpu_starplast.space import Space

# Contributions by column worked out at a time, so that they stay in the cache.
CELLS = 2**18
# A column is named for a pair only if one gene has a value, and not both have a 0 that means none.
MEASURED, PRESENT = np.uint8(1), np.uint8(2)


def held_experiments(space: Space) -> dict[str, Array]:
    """The places in the table of each one's columns, in their declared order.

    If the table is too large to hold, the experiments that weigh most are chosen.
    """
    contents, table = space.contents, space.contents.evidence.table
    places = {column: place for place, column in enumerate(table.columns)}
    by_weight = dict.fromkeys([*space.report.weights()["source"], *table.experiments])
    columns = {
        name: np.array([places[each] for each in contents.sources[name].columns if each in places])
        for name in by_weight
        if name in table.experiments
    }
    costs = {name: len(each) * len(contents.genes) for name, each in columns.items()}
    return {name: columns[name] for name in limits.fitting(costs, limits.VALUES)}


def measurements(space: Space, experiments: dict[str, Array]) -> dict[str, Any]:
    """`codes` has a row a column: 0 where a gene has no value, or else 1 more than its level."""
    table = space.contents.evidence.table
    columns = np.concatenate([np.arange(0), *experiments.values()])
    codes, levels = np.zeros((len(columns), len(space.genes)), dtype=np.uint32), []
    ranks, measured = (each[:, columns].T.copy() for each in (table.ranks, table.measured))
    for row, column in enumerate(columns):
        genes = np.flatnonzero(measured[row])
        raw = None if table.raw is None else table.raw[column, genes]
        found, of_column = levels_of(raw, ranks[row, genes] + 0.5)
        codes[row, genes] = found + np.uint32(1)
        levels.append(of_column)

    def joined(name: str, dtype: type) -> Array:
        return np.concatenate([np.zeros(0, dtype), *(each[name] for each in levels)])

    values = None
    if table.raw is not None:
        distinct, places = np.unique(joined("values", np.float32), return_inverse=True)
        values = {"distinct": distinct, "places": Steps(places)}
    return {
        "experiments": [[name, len(each)] for name, each in experiments.items()],
        "isWhole": len(columns) == len(table.columns),
        "columns": [table.columns[column] for column in columns],
        "zeroIsNone": np.isfinite(table.zero_ranks[columns]),
        "codes": compact(codes),
        "starts": Steps(np.cumsum([0, *(len(each["percentiles"]) for each in levels)])),
        "values": values,
        "percentiles": joined("percentiles", np.uint8),
    }


def readable_columns(scorer: Scorer, experiments: dict[str, Array]) -> Array:
    """Marks the held columns that a model may read."""
    return scorer.evidence.readable[np.concatenate([np.arange(0), *experiments.values()])]


def column_states(space: Space, experiments: dict[str, Array]) -> dict[str, Array]:
    """For each experiment with several columns, a row a gene of the flags MEASURED and PRESENT."""
    table, genes = space.contents.evidence.table, np.arange(len(space.genes))
    return {
        name: MEASURED * table.measured[:, columns] | PRESENT * ~table.lacks(genes, columns)
        for name, columns in experiments.items()
        if len(columns) > 1
    }


def leading_columns(
    scorer: Scorer,
    experiments: dict[str, Array],
    states: dict[str, Array],
    pairs: Pairs,
    sources: Array,
) -> Array:
    """For each bar of an experiment with several columns, the column that `evidence` names first.

    `sources` has a row a pair, and so has the result. It counts an experiment's columns from 1.
    """
    found = np.zeros(sources.shape, dtype=np.int32)

    def fill(term: ExperimentTerm, weights: Array, part: slice) -> None:
        some = pairs[part]
        parts = term.column_contributions(weights, some)
        for name in states.keys() & term.experiments:
            rows, bars = np.nonzero(sources[part] == scorer.sources.index(name))
            columns, of_genes = experiments[name], states[name]
            is_shown = (of_genes[some.a[rows]] | of_genes[some.b[rows]]) == (MEASURED | PRESENT)
            is_shown &= scorer.evidence.readable[columns]
            own = parts[rows[:, None], columns] * is_shown
            toward_total = np.where(is_shown, own * np.sign(own.sum(axis=1))[:, None], -np.inf)
            found[part][rows, bars] = (toward_total.argmax(axis=1) + 1) * is_shown.any(axis=1)

    for term, weights in scorer.terms:
        if isinstance(term, ExperimentTerm):
            step = max(CELLS // len(scorer.evidence.table.columns), 2**12)
            for part in spans(len(pairs), step):
                fill(term, weights, part)
    return found
