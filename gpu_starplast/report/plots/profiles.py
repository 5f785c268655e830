"""Two genes' measurements side by side, in the experiments that matter for the pair."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpu_starplast.errors import InputError
from gpu_starplast.names import find_name
from gpu_starplast.report.captions import COLOURS, PANELS
from gpu_starplast.report.plots.canvas import (
    FONT_SIZE,
    add_axes,
    finish,
    require_within,
    short,
    start,
)
from gpu_starplast.report.plots.labels import by_model, gene_name
from gpu_starplast.space import Space

MAX_PANELS = 20
# Inches for a panel with its slanted labels, and the most columns whose labels fit across.
PANEL_HEIGHT, MOST_COLUMNS = 2.1, 36
# Columns whose spreads differ by more than this factor cannot share an axis of values.
LIKE_SCALES = 8
# The percentiles of all genes between which the band lies.
BAND = (10, 90)


def plot_profiles(
    space: Space,
    a: str,
    b: str,
    *,
    layer: str | None = None,
    top: int = PANELS,
    experiments: str | Iterable[str] | None = None,
) -> Figure:
    """The two genes' values, with a panel for each experiment.

    Parameters
    ----------
    space
        From `build` or `load_space`.
    a, b
        The genes, by id, symbol or alias.
    layer
        The layer or standard whose model chooses the experiments.
    top
        The experiments to draw: those that contribute most, for or against the pair.
    experiments
        Names of experiments to draw instead.
    """
    require_within("top", top, MAX_PANELS)
    parts = space.evidence(a, b, layer=layer).set_index("source")["contribution"].to_dict()
    genes = space.genes.find_all([a, b])
    chosen = _named(space, experiments) or _weightiest(space, genes, parts, layer)[:top]
    names = gene_name(space, a), gene_name(space, b)
    if not chosen:
        raise InputError(f"No experiment that this model reads measured both {a} and {b}.")
    figure = start(1.2 + PANEL_HEIGHT * len(chosen))
    for place, experiment in enumerate(chosen, 1):
        axes = add_axes(figure, len(chosen), 1, place)
        cut = _draw_experiment(axes, space, genes, experiment)
        adds = f" ({parts[experiment]:+.2f})" if experiment in parts else ""
        title = f"{short(space.contents.title(experiment), 64)}{adds}{cut}"
        axes.set_title(title, loc="left", fontsize=FONT_SIZE)
    first = figure.axes[0]
    first.legend(
        first.lines,
        names,
        ncols=2,
        frameon=False,
        fontsize=FONT_SIZE,
        loc="lower right",
        bbox_to_anchor=(1, 1.12),
    )
    return finish(
        figure,
        f"The measurements of {names[0]} and {names[1]}{by_model(space, layer)}",
        "The grey band holds the middle 80% of all genes. In brackets is what an experiment adds "
        "to the pair's log-odds, apart from what both genes lack. Percentiles stand in for values "
        "where columns are on different scales, and in spaces from before release 0.3.",
    )


def _named(space: Space, experiments: str | Iterable[str] | None) -> list[str]:
    held, names = list(dict.fromkeys(space.contents.evidence.table.experiments)), []
    for asked in [experiments] if isinstance(experiments, str) else experiments or ():
        if (name := find_name(asked, held)) is None:
            choices = ", ".join(held) or "none"
            raise InputError(f"No experiment is called {asked!r}. Those here are: {choices}.")
        names.append(name)
    require_within("The number of experiments", len(names) or 1, MAX_PANELS)
    return names


def _weightiest(
    space: Space, genes: np.ndarray, parts: dict[str, float], layer: str | None
) -> list[str]:
    """Those that measured both. A model with no source for each goes by the product of ranks."""
    evidence = space.scorer(layer).evidence
    table, products = evidence.table, dict[str, float]()
    along = table.ranks[genes].prod(axis=0, dtype=np.float64)
    for column in np.flatnonzero(evidence.readable & table.measured[genes].all(axis=0)):
        experiment = table.experiments[column]
        products[experiment] = products.get(experiment, 0) + along[column]
    return sorted(products, key=lambda name: -round(abs(parts.get(name, products[name])), 9))


def _draw_experiment(axes: Axes, space: Space, genes: np.ndarray, experiment: str) -> str:
    """Gives words for the title if some columns were left out."""
    table = space.contents.evidence.table
    places = {column: place for place, column in enumerate(table.columns)}
    declared = space.contents.sources[experiment].columns
    every = np.array([places[column] for column in declared if column in places])
    farthest = np.argsort(-np.abs(table.ranks[genes][:, every]).sum(axis=0), kind="stable")
    columns = every[np.sort(farthest[:MOST_COLUMNS])]

    values, band = 100 * (table.ranks[genes][:, columns] + 0.5), np.outer(BAND, columns >= 0)
    axes.set_ylabel("Percentile")
    if table.raw is not None:
        spans = np.array([np.percentile(table.raw[c][table.measured[:, c]], BAND) for c in columns])
        if 0 < np.ptp(spans) <= LIKE_SCALES * np.median(spans[:, 1] - spans[:, 0]):
            values, band = table.raw[columns][:, genes].T, spans.T
            axes.set_ylabel("Value")
    values = np.where(table.measured[genes][:, columns], values, np.nan)
    steps = np.arange(len(columns))
    axes.bar(steps, band[1] - band[0], 1, bottom=band[0], color=COLOURS["rule"])
    axes.use_sticky_edges = False
    for row, colour, marker in zip(values, ("measured", "inferred"), "os", strict=True):
        axes.plot(steps, row, marker=marker, markersize=3.5, linewidth=1.2, color=COLOURS[colour])
    labels = _distinctive([table.columns[column] for column in columns])
    axes.set_xticks(steps, labels, rotation=35, ha="right", rotation_mode="anchor", size=6.5)
    axes.set_xlim(-0.5, len(columns) - 0.5)
    return f": its {len(columns)} most extreme of {len(every):,} columns" * (
        len(every) > len(columns)
    )


def _distinctive(names: list[str]) -> list[str]:
    """Without the leading words that all of them share."""
    first, last = min(names), max(names)
    shared = first[: next((k for k, x in enumerate(first) if x != last[k]), 0)]
    start = max(shared.rfind(mark) for mark in "_ ") + 1
    return [short(name[start:] or name, 30) for name in names]
