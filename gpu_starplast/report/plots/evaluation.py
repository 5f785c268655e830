"""Plots of how far a space can be trusted."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpu_starplast.errors import InputError
from gpu_starplast.evaluation.selftest import MARGIN
from gpu_starplast.queries.questions import find_source, ranking_key
from gpu_starplast.report import captions
from gpu_starplast.report.captions import COLOURS, RANKING_MODEL
from gpu_starplast.report.plots.canvas import (
    BAR_HEIGHT,
    FONT_SIZE,
    MAX_BARS,
    add_axes,
    draw_bars,
    finish,
    name_rows,
    require_within,
    short,
    start,
)
from gpu_starplast.report.plots.labels import by_model, model_name
from gpu_starplast.report.plots.standards import plot_chance, plot_standards
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import choose_layer

# Enough to show the shape of 200 rewirings.
BINS = 20


def plot_nulls(space: Space, *, layer: str | None = None) -> Figure:
    """Each model's AUROC against the three nulls.

    Parameters
    ----------
    space
        A built or loaded space.
    layer
        Only this held-out layer. A standard gives `plot_standards`.
    """
    if (layer := _named(space, layer)) in space.standards:
        return plot_standards(space, layer=layer)
    table, hidden = space.report.frame(), "links"
    if layer is not None:
        table = space.report.per_layer()
        layer = choose_layer(layer, table["layer"].unique())
        table = table[table["layer"] == layer]
        hidden = f"links of {short(space.contents.title(layer), 40)}"
    table = table.sort_values("model", key=lambda models: models != RANKING_MODEL, kind="stable")
    figure = start(2 + 0.27 * table["model"].nunique())
    for axes, rows in _panels(figure, table):
        names = [captions.MODELS[model][0] for model in rows["model"]]
        _draw_intervals(axes, rows.iloc[:1], "auroc", color=COLOURS["ink"])
        _draw_intervals(axes, rows.iloc[1:], "auroc", first=1, color=COLOURS["muted"], mfc="white")
        name_rows(axes, names)
    return finish(
        figure,
        f"{table['held_out_edges'].iloc[0]:,} held-out {hidden}, against three kinds of non-link",
        "Further right is better; lines are 95% intervals. A model that scores well against random "
        "pairs but not against rewired links has only learnt which genes are well connected.",
    )


def plot_layers(space: Space, *, layer: str | None = None, integrated: bool = False) -> Figure:
    """How well each held-out layer is found again: all its links, and those only it records.

    Parameters
    ----------
    space
        A built or loaded space.
    layer
        Only this layer. A standard gives `plot_standards`.
    integrated
        By the default ranking, in place of each layer's own model.
    """
    if (layer := _named(space, layer)) in space.standards:
        return plot_standards(space, layer=layer)
    table = space.report.per_layer()
    if layer:
        table = table[table["layer"] == choose_layer(layer, table["layer"].unique())]
    table = table[
        table["model"] == (RANKING_MODEL if integrated else space.report.facts["ranked_by"])
    ]
    figure = start(2 + 0.38 * table["layer"].nunique())
    for axes, rows in _panels(figure, table):
        _draw_intervals(axes, rows, "auroc", first=-0.16, color=COLOURS["ink"])
        _draw_intervals(axes, rows, "gap_auroc", first=0.16, color=COLOURS["muted"], mfc="white")
        name_rows(axes, [short(space.contents.title(each), 36) for each in rows["layer"]])
    return finish(
        figure,
        f"Each layer, hidden and found by {'the integrated' if integrated else 'its own'} model",
        "Lines are 95% intervals. Filled points count all held-out links; hollow points only those "
        "that no other layer records, which are the most like gaps.",
    )


def plot_reliability(space: Space, *, layer: str | None = None) -> Figure:
    """The stated probability against the share of real links, on held-out pairs.

    Parameters
    ----------
    space
        A built or loaded space.
    layer
        For the model of this layer, or the `chance` of this standard.
    """
    if layer is None:
        bins = space.report.reliability()
        bins = bins[bins["model"] == RANKING_MODEL]
    elif (layer := ranking_key(space.contents, space.report, layer)) in space.standards:
        return plot_chance(space, layer)
    elif "layer_reliability" in space.report.tables:
        bins = space.report.table("layer_reliability")
        bins = bins[bins["layer"] == layer]
    else:
        raise InputError("This space holds the reliability of the default model only. Build again.")
    figure = start(4.9, 4.6)
    axes = add_axes(figure)
    axes.plot([0, 1], [0, 1], linestyle="dashed", linewidth=1, color=COLOURS["faint"])
    axes.plot(bins["probability"], bins["observed"], "o-", color=COLOURS["ink"], clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=captions.STATED, ylabel=captions.OBSERVED)
    axes.grid(color=COLOURS["rule"])
    return finish(
        figure,
        f"Reliability on {bins['pairs'].sum():,} held-out pairs{by_model(space, layer)}",
        "Half of the pairs are real links. Points on the diagonal mean that the probabilities are "
        "right; points below it, that they promise too much.",
    )


def plot_weights(space: Space, *, layer: str | None = None, top: int = captions.BARS) -> Figure:
    """The `top` sources that move the scores most.

    Parameters
    ----------
    space
        A built or loaded space.
    layer
        Ask the model of this layer or standard.
    top
        Sources to draw.
    """
    require_within("top", top, MAX_BARS)
    weights = space.report.weights(ranking_key(space.contents, space.report, layer))
    shown = weights.head(top)
    figure = start(1.5 + BAR_HEIGHT * len(shown))
    axes = add_axes(figure)
    names = [short(space.contents.title(source), 48) for source in shown["source"]]
    draw_bars(axes, names, shown["weight"].tolist())
    axes.set_xlabel("Spread of its contribution to the log-odds")
    model = model_name(space, layer) if layer else "the model"
    return finish(
        figure,
        f"What {model} listens to: {len(shown)} of {len(weights)} sources",
        "A longer bar moves scores more from pair to pair. Sources that say the same thing share "
        "their weight.",
    )


def plot_selftest(result: pd.DataFrame) -> Figure:
    """For each row of `hidden_edge_test`: the rewirings' AUROCs, the pass mark and the real one.

    Parameters
    ----------
    result
        The frame that `hidden_edge_test` returned, with its `attrs`.
    """
    if "nulls" not in result.attrs or result.empty:
        raise InputError("This table has no rewirings to draw. Pass what hidden_edge_test returns.")
    figure = start(1.4 + 0.85 * len(result))
    first = add_axes(figure, len(result), 1, 1)
    for place, row in enumerate(result.itertuples(), 1):
        axes = first if place == 1 else add_axes(figure, len(result), 1, place, sharex=first)
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
        axes.tick_params(labelbottom=place == len(result))
        outcome = short(row.note, 70)
        if null := result.attrs["nulls"].get(row.layer):
            axes.hist(
                null, bins=BINS, range=(min(null) - 1e-3, max(null) + 1e-3), color=COLOURS["faint"]
            )
            axes.axvline(row.null_95 + MARGIN, color=COLOURS["muted"], linestyle="dotted")
            axes.axvline(row.observed, color=COLOURS["measured"], linewidth=2.5)
            outcome = (
                f"AUROC {row.observed:.3f} on {row.hidden_edges:,} links, p = {row.p_value:.3g}"
            )
        title = f"{short(row.layer, 36)}: {row.verdict} ({outcome})"
        axes.set_title(title, loc="left", fontsize=FONT_SIZE)
    axes.set_xlabel(captions.AUROC)
    return finish(
        figure,
        "Self-test: hidden links against rewirings of themselves",
        "Grey: the rewirings. Solid line: the real links. They pass if they lie right of the "
        f"dotted line, which is the rewirings' 95th percentile plus {MARGIN}.",
    )


def _panels(figure: Figure, table: pd.DataFrame) -> list[tuple[Axes, pd.DataFrame]]:
    """A panel for each null, all on one scale, with its rows of the table."""
    lowest = np.nanmin([0.48, *table.filter(like="auroc_low").min()])
    panels = []
    for place, (null, (title, _)) in enumerate(captions.NULLS.items(), 1):
        axes = add_axes(figure, 1, len(captions.NULLS), place)
        axes.set_xticks(np.linspace(0, 1, 5), ["0", "0.25", "0.5", "0.75", "1"])
        axes.set_xlim(lowest - 0.04, 1.04)
        axes.set_title(title, fontsize=FONT_SIZE + 0.5)
        axes.tick_params(labelleft=place == 1)
        axes.grid(axis="y", color=COLOURS["rule"])
        axes.axvline(0.5, color=COLOURS["faint"], linewidth=0.8)
        panels.append((axes, table[table["null"] == null]))
    panels[len(panels) // 2][0].set_xlabel(captions.AUROC)
    return panels


def _draw_intervals(
    axes: Axes, rows: pd.DataFrame, figure: str, *, first: float = 0, **look: Any
) -> None:
    heights = first + np.arange(len(rows))
    axes.hlines(heights, rows[f"{figure}_low"], rows[f"{figure}_high"], color=look["color"])
    axes.plot(rows[figure], heights, "o", markersize=4.5, **look)


def _named(space: Space, layer: str | None) -> str | None:
    """A fold can have a name of its own, such as "xlms (from its own edges)"."""
    return layer and (find_source(space.contents, layer, space.questions) or layer)
