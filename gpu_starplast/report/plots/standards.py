"""Plots of how well the models find the pairs of curated sets."""

import numpy as np
from matplotlib.figure import Figure

from gpu_starplast.errors import InputError
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.queries.questions import find_source
from gpu_starplast.report.captions import COLOURS, SOURCES_ALONE, STATED
from gpu_starplast.report.plots.canvas import (
    FONT_SIZE,
    MAX_BARS,
    add_axes,
    finish,
    name_rows,
    require_within,
    short,
    start,
)
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import choose_layer

MODELS = {"taught": "model taught on it", "default": "default model"}


def plot_standards(space: Space, *, layer: str | None = None, top: int = SOURCES_ALONE) -> Figure:
    """For each standard, or for `layer`: the two models, and the `top` best sources alone.

    Parameters
    ----------
    space
        A built or loaded space.
    layer
        Only this standard.
    top
        Single sources to draw.
    """
    require_within("top", top, MAX_BARS)
    if not space.standards:
        raise InputError(
            "No model here was taught on a standard. Build with --known FILE and the default model."
        )
    grades = space.report.standards()
    layer = layer and (find_source(space.contents, layer, space.standards) or layer)
    names = [choose_layer(layer, space.standards)] if layer else space.standards
    tables = [grades[grades["standard"] == name].head(len(MODELS) + top) for name in names]
    figure = start(1.3 + sum(0.8 + 0.24 * len(rows) for rows in tables))
    for place, (name, rows) in enumerate(zip(names, tables, strict=True)):
        precisions, aurocs = (add_axes(figure, len(names), 2, 2 * place + k) for k in (1, 2))
        is_model, heights = (rows["type"] == "model").to_numpy(), np.arange(len(rows))
        colours = np.where(is_model, COLOURS["ink"], COLOURS["faint"]).tolist()
        bars = precisions.barh(heights, rows["average_precision"], height=0.62, color=colours)
        precisions.bar_label(bars, fmt="{:.2f}", padding=3, fontsize=FONT_SIZE - 1)
        precisions.axvline(rows["base_rate"].iloc[0], color=COLOURS["inferred"], linestyle="dotted")
        precisions.margins(x=0.2)
        aurocs.hlines(heights, rows["auroc_low"], rows["auroc_high"], color=colours)
        aurocs.scatter(rows["auroc"], heights, s=20, color=colours)
        aurocs.axvline(0.5, color=COLOURS["inferred"], linestyle="dotted")
        aurocs.set_xlim(min(0.45, rows["auroc_low"].min() - 0.02), 1.02)
        titles = [
            MODELS[source] if model else short(space.contents.title(source), 40)
            for source, model in zip(rows["source"], is_model, strict=True)
        ]
        name_rows(precisions, titles)
        name_rows(aurocs, [""] * len(rows))
        sizes = f"{rows['sets'].iloc[0]:,} sets, {rows['genes'].iloc[0]:,} genes"
        precisions.set_title(f"{short(name, 30)}: {sizes}", loc="left", fontsize=FONT_SIZE + 0.5)
    precisions.set_xlabel("Average precision")
    aurocs.set_xlabel("AUROC, with its 95% interval")
    return finish(
        figure,
        "Pairs of held-out curated sets, found by the models and by single sources",
        "Further right is better, and the dotted lines are chance. Grey rows are the best layers "
        "and experiments, each alone.",
    )


def plot_chance(space: Space, standard: str) -> Figure:
    """A taught model's probability against how often held-out pairs shared a set."""
    chance, grades = space.scorer(standard).model.chance, space.report.standards()
    assert chance is not None
    figure = start(4.9, 4.6)
    axes = add_axes(figure)
    base_rate = grades.loc[grades["standard"] == standard, "base_rate"].iloc[0]
    axes.axhline(base_rate, linestyle="dashed", linewidth=1, color=COLOURS["faint"])
    axes.plot(sigmoid(np, chance.logits), chance.chances, "o-", color=COLOURS["ink"], clip_on=False)
    axes.set(xscale="logit", xlabel=STATED, ylim=(0, 1), ylabel="Chance of sharing a set")
    axes.xaxis.set_major_formatter("{x:.10g}")
    axes.minorticks_off()
    axes.locator_params(axis="x", nbins=4)
    axes.grid(color=COLOURS["rule"])
    return finish(
        figure,
        f"What a probability means in {short(standard, 30)}",
        "Among all pairs of held-out genes, of which few share a set: the dashed line. This "
        "curve gives the tables' chance column.",
    )
