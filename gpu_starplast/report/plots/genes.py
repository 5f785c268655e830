"""Plots of a gene's neighbourhood and of a pair's evidence."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from gpu_starplast.errors import InputError
from gpu_starplast.report.captions import BARS, COLOURS, NEIGHBOURS
from gpu_starplast.report.plots.canvas import (
    BAR_HEIGHT,
    FONT_SIZE,
    MAX_BARS,
    add_axes,
    draw_bars,
    finish,
    require_within,
    short,
    start,
)
from gpu_starplast.space import Space

# More do not fit a page.
MAX_NEIGHBOURS = 60
# Inches for a label of two lines.
ROW_HEIGHT = 0.4
# The ring's share of the width; the labels have the rest.
REACH = 0.42
LINES: dict[str, Any] = {"measured": "solid", "inferred": (0, (3.5, 2.5))}
MEANINGS = {
    "measured": "measured: a layer records the pair",
    "inferred": "inferred: only the model suggests it",
}


def plot_neighbourhood(
    space: Space, gene: str, k: int = NEIGHBOURS, *, layer: str | None = None
) -> Figure:
    """The `k` genes of `space.neighbours` round `gene`: measured links solid, inferred dashed."""
    require_within("k", k, MAX_NEIGHBOURS)
    near = space.neighbours(gene, k, layer=layer)
    if near.empty:
        raise InputError(f"{gene} has no neighbours to draw, for want of any edge or measurement.")
    near = near.sort_values("kind", ascending=False, kind="stable")
    places = dict(zip(near["gene_b"], _ring(len(near)), strict=True))
    figure = start(1.4 + ROW_HEIGHT * max(len(near) / 2, 4))
    axes = figure.add_subplot(xlim=(-1, 1), ylim=(1, -1))
    axes.set_axis_off()
    for link in _links_among(space, near, layer).itertuples():
        ends = places[link.gene_a], places[link.gene_b]
        pull = 0.55 if ends[0][0] * ends[1][0] > 0 else 1
        bow = Path(
            [ends[0], pull * np.mean(ends, axis=0), ends[1]], [Path.MOVETO, *[Path.CURVE3] * 2]
        )
        axes.add_patch(PathPatch(bow, fill=False, linewidth=0.6, alpha=0.3, **_look(link.kind)))
    for row in near.itertuples():
        _draw_partner(axes, row, *places[row.gene_b])
    name = _name(space, gene)
    pill = {"boxstyle": "round,pad=0.5,rounding_size=0.9", "fc": COLOURS["ink"], "ec": "white"}
    axes.text(0, 0, name, ha="center", va="center", color="white", weight="bold", bbox=pill, size=9)
    keys = [Line2D([], [], label=text, **_look(kind)) for kind, text in MEANINGS.items()]
    axes.legend(
        handles=keys,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=2,
        frameon=False,
        fontsize=FONT_SIZE,
        handlelength=3,
    )
    return finish(
        figure,
        f"The {len(near)} nearest genes to {name}{_by_model(space, layer)}",
        "Numbers are probabilities, which rank pairs. Two neighbours are joined if a layer records "
        "them, or if they are at least as probable as the weakest neighbour.",
    )


def plot_evidence(
    space: Space, a: str, b: str, *, layer: str | None = None, top: int = BARS
) -> Figure:
    """The `top` largest contributions to a pair's log-odds, the rest together, the intercept."""
    require_within("top", top, MAX_BARS)
    evidence, pair = space.evidence(a, b, layer=layer), space.score([(a, b)], layer=layer).iloc[0]
    sources, shares = evidence.iloc[:-1], evidence["contribution"]
    shown = sources[sources["contribution"].round(2) != 0].head(top)
    rest = sources["contribution"].drop(shown.index)
    names = [
        f"{short(title, 48)}\n{short(citation, 48)}".strip()
        for title, citation in zip(shown["title"], shown["citation"], strict=True)
    ]
    plain = {f"other sources ({len(rest)}), together": rest.sum()} if len(rest) else {}
    plain["starting point of every pair"] = shares.iloc[-1]
    figure = start(1.5 + BAR_HEIGHT * (len(names) + len(plain)))
    axes = add_axes(figure)
    draw_bars(axes, [*names, *plain], [*shown["contribution"], *plain.values()], plain=len(plain))
    axes.set_xlabel("Contribution to the log-odds")
    recorded = (
        f"recorded in {short(pair.measured_in, 80)}" if pair.measured_in else "no layer records it"
    )
    return finish(
        figure,
        f"{_name(space, a)} and {_name(space, b)}: probability {_chance(pair.probability)}"
        f"{_by_model(space, layer)}",
        f"The pair is {pair.kind}: {recorded}. Bars to the right raise the probability and bars "
        f"to the left lower it. They add up to its log-odds, {shares.sum():+.2f}.",
    )


def _ring(count: int) -> np.ndarray:
    """Down the left of an ellipse, then down its right, in evenly spaced rows."""
    halves = []
    for side, rows in ((-1, (count + 1) // 2), (1, count // 2)):
        rise = (2 * np.arange(rows) + 1) / max(rows, 1) - 1
        halves.append(np.c_[side * REACH * np.sqrt(1 - rise**2), rise])
    return np.concatenate(halves)


def _links_among(space: Space, near: pd.DataFrame, layer: str | None) -> pd.DataFrame:
    ids, (first, second) = near["gene_b"].to_numpy(), np.triu_indices(len(near), 1)
    links = space.score(pd.DataFrame({"gene_a": ids[first], "gene_b": ids[second]}), layer=layer)
    return links[
        (links["kind"] == "measured") | (links["probability"] >= near["probability"].min())
    ]


def _draw_partner(axes: Axes, row: Any, x: float, y: float) -> None:
    colour, side = COLOURS[row.kind], np.sign(x)
    axes.plot([0, x], [0, y], linewidth=0.7 + 1.4 * row.probability**2, **_look(row.kind))
    face = colour if row.kind == "measured" else "white"
    axes.plot(x, y, "o", markersize=9, color=colour, markerfacecolor=face, markeredgewidth=1.5)
    name = f"{short(row.symbol_b or row.gene_b, 16)}  {_chance(row.probability)}"
    about = short(row.product_b, int(52 * (1 - abs(x))))
    for text, drop, size, ink in ((name, -1, FONT_SIZE, "ink"), (about, 9, 7.5, "muted")):
        axes.annotate(
            text,
            (x, y),
            (10 * side, -drop),
            textcoords="offset points",
            ha="right" if side < 0 else "left",
            fontsize=size,
            color=COLOURS[ink],
            in_layout=False,
        )


def _chance(probability: float) -> str:
    """Never 0 or 1, which no model can claim."""
    return {"0.000": "<0.001", "1.000": ">0.999"}.get(text := f"{probability:.3f}", text)


def _look(kind: str) -> dict[str, Any]:
    return {"color": COLOURS[kind], "linestyle": LINES[kind]}


def _name(space: Space, gene: str) -> str:
    row = space.genes.table.iloc[space.genes.find(gene)]
    return short(row["symbol"] or row["id"], 24)


def _by_model(space: Space, layer: str | None) -> str:
    return f", by the model of {short(space.contents.title(layer), 40)}" if layer else ""
