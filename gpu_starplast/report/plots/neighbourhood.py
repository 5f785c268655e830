"""A gene among its nearest genes, with each link drawn by the layers that record it."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation

from gpu_starplast.errors import InputError
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.records import (
    ANNOTATED,
    INFERRED,
    KINDS,
    MEASURED,
    kind_of,
    recording_layers,
)
from gpu_starplast.report.captions import COLOURS, LAYER_COLOURS, NEIGHBOURS
from gpu_starplast.report.plots.canvas import FONT_SIZE, WIDTH, finish, require_within, short, start
from gpu_starplast.report.plots.labels import by_model, gene_name, probability_text
from gpu_starplast.space import Space

# More do not fit a page.
MAX_NEIGHBOURS = 60
# Inches for a label of two lines, and for a row of the legend.
ROW_HEIGHT, KEY_HEIGHT = 0.4, 0.2
# The ring's share of the width; the labels have the rest.
REACH = 0.42
# Inches between the lines of one link, and the most that are drawn side by side.
SPACING, MOST_LINES = 0.035, 4
LINES: dict[str, Any] = {MEASURED: "solid", ANNOTATED: (0, (1, 1.3)), INFERRED: (0, (3.5, 2.5))}


def plot_neighbourhood(
    space: Space,
    gene: str,
    k: int = NEIGHBOURS,
    *,
    layer: str | None = None,
    recorded_in: str | None = None,
) -> Figure:
    """The `k` genes of `space.neighbours` round `gene`.

    A link has a line for each layer that records it: solid if measured, dotted if an annotation.
    An inferred link is dashed.

    Parameters
    ----------
    space
        A built or loaded space.
    gene
        The gene in the middle.
    k
        Neighbours to draw, at most 60.
    layer, recorded_in
        As for `Space.neighbours`. With a standard, the numbers are chances.
    """
    require_within("k", k, MAX_NEIGHBOURS)
    near = space.neighbours(gene, k, layer=layer, recorded_in=recorded_in)
    if near.empty:
        lack = f"an edge in {recorded_in}" if recorded_in else "any edge or measurement"
        raise InputError(f"{gene} has no neighbours to draw, for want of {lack}.")
    near = near.sort_values("kind", key=lambda kinds: kinds.map(KINDS.index), kind="stable")
    partners, places = space.genes.find_all(near["gene_b"]), _ring(len(near))
    spokes = _layers(space, Pairs(space.genes.find_all(near["gene_a"]), partners))
    bows = _links_among(space, partners, near["probability"].min(), layer)
    looks = _looks(space, [name for each in (*spokes, *bows.values()) for name in each])

    keys = {look["label"]: Line2D([], [], linewidth=1.8, **look) for look in looks.values()}
    height = ROW_HEIGHT * max(len(near) / 2, 4)
    figure = start(1.4 + height + KEY_HEIGHT * (len(keys) // 2))
    axes = figure.add_subplot(xlim=(-1, 1), ylim=(1, -1))
    axes.set_axis_off()
    for (first, second), (name,) in bows.items():
        _draw_bow(axes, places[first], places[second], looks[name])
    for row, place, layers in zip(near.itertuples(), places, spokes, strict=True):
        _draw_spoke(axes, place, height, [looks[name] for name in layers])
        _draw_partner(axes, row, *place)
    name = gene_name(space, gene)
    pill = {"boxstyle": "round,pad=0.5,rounding_size=0.9", "fc": COLOURS["ink"], "ec": "white"}
    axes.text(0, 0, name, ha="center", va="center", color="white", weight="bold", bbox=pill, size=9)
    axes.legend(
        list(keys.values()),
        list(keys),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=2,
        frameon=False,
        fontsize=FONT_SIZE,
        handlelength=3,
    )
    among = f" among its partners in {short(recorded_in, 30)}" if recorded_in else ""
    numbers = (
        "Percentages say how often held-out pairs that scored like this shared a set."
        if "chance" in near
        else "Numbers are probabilities, which rank pairs."
    )
    return finish(
        figure,
        f"The {len(near)} nearest genes to {name}{among}{by_model(space, layer)}",
        f"{numbers} Two neighbours are joined if a measured layer records them, or if they are "
        "at least as probable as the weakest neighbour.",
    )


def _ring(count: int) -> np.ndarray:
    """Down the left of an ellipse, then down its right, in evenly spaced rows."""
    halves = []
    for side, rows in ((-1, (count + 1) // 2), (1, count // 2)):
        rise = (2 * np.arange(rows) + 1) / max(rows, 1) - 1
        halves.append(np.c_[side * REACH * np.sqrt(1 - rise**2), rise])
    return np.concatenate(halves)


def _layers(space: Space, pairs: Pairs) -> list[list[str]]:
    """For each pair the layers to draw, the measured ones first. "" stands for none."""
    lists, codes = recording_layers(space.contents, pairs)
    lists = [sorted(each, key=space.contents.gap_rule.annotations.__contains__) for each in lists]
    return [lists[code][:MOST_LINES] or [""] for code in codes]


def _links_among(
    space: Space, genes: np.ndarray, weakest: float, layer: str | None
) -> dict[tuple[int, int], list[str]]:
    """One layer for each link to draw, by the places of its two genes."""
    first, second = np.triu_indices(len(genes), 1)
    pairs = Pairs(genes[first], genes[second])
    is_probable = sigmoid(np, space.scorer(layer).logits(pairs)) >= weakest
    links = zip(first, second, _layers(space, pairs), is_probable, strict=True)
    return {
        (int(a), int(b)): layers[:1]
        for a, b, layers, probable in links
        if probable or _kind(space, layers[0]) == MEASURED
    }


def _kind(space: Space, layer: str) -> str:
    return kind_of(space.contents, [layer] if layer else [])


def _looks(space: Space, drawn: list[str]) -> dict[str, dict[str, Any]]:
    """By layer. If there are colours enough, a layer has the same one in every plot of a space."""
    coloured = space.contents.evidence.layers
    if len(coloured) > len(LAYER_COLOURS):
        coloured = [layer for layer, _ in Counter(drawn).most_common() if layer]
    colours, looks = dict(zip(coloured, LAYER_COLOURS, strict=False)), {}
    for layer in sorted(set(drawn), key=lambda name: (KINDS.index(_kind(space, name)), name)):
        kind = _kind(space, layer)
        title = short(space.contents.title(layer), 34) if layer in colours else "another layer"
        looks[layer] = {
            "color": colours.get(layer, COLOURS["faint"]) if layer else COLOURS[INFERRED],
            "linestyle": LINES[kind],
            "label": f"{kind}: {title if layer else 'only the model suggests it'}",
        }
    return looks


def _draw_bow(axes: Axes, first: np.ndarray, second: np.ndarray, look: dict[str, Any]) -> None:
    pull = 0.55 if first[0] * second[0] > 0 else 1
    bow = Path([first, pull * (first + second) / 2, second], [Path.MOVETO, *[Path.CURVE3] * 2])
    axes.add_patch(PathPatch(bow, fill=False, linewidth=0.6, alpha=0.25, **look))


def _draw_spoke(axes: Axes, end: np.ndarray, height: float, looks: list[dict[str, Any]]) -> None:
    """Lines side by side. `height` is that of the axes in inches, which turns data into a slope."""
    across = np.array([end[1] * height, end[0] * WIDTH])
    across *= SPACING / np.hypot(*across)
    for place, look in enumerate(looks):
        x, y = across * (place - (len(looks) - 1) / 2)
        shifted = axes.transData + ScaledTranslation(x, y, axes.figure.dpi_scale_trans)
        axes.plot([0, end[0]], [0, end[1]], linewidth=1.7, transform=shifted, **look)


def _draw_partner(axes: Axes, row: Any, x: float, y: float) -> None:
    colour, side = COLOURS[INFERRED if row.kind == INFERRED else "ink"], np.sign(x)
    face = colour if row.kind == MEASURED else "white"
    axes.plot(x, y, "o", markersize=9, color=colour, markerfacecolor=face, markeredgewidth=1.5)
    number = f"{row.chance:.0%}" if hasattr(row, "chance") else probability_text(row.probability)
    name = f"{short(row.symbol_b or row.gene_b, 16)}  {number}"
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
