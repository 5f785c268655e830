"""What each source contributes to one pair."""

from matplotlib.figure import Figure

from gpu_starplast.report.captions import BARS
from gpu_starplast.report.plots.canvas import (
    BAR_HEIGHT,
    MAX_BARS,
    add_axes,
    draw_bars,
    finish,
    require_within,
    short,
    start,
)
from gpu_starplast.report.plots.labels import by_model, gene_name, probability_text
from gpu_starplast.space import Space

# Characters in a line of a bar's label.
LABEL = 56


def plot_evidence(
    space: Space, a: str, b: str, *, layer: str | None = None, top: int = BARS
) -> Figure:
    """The `top` largest contributions to a pair's log-odds, the rest together, the intercept.

    Parameters
    ----------
    space
        A built or loaded space.
    a, b
        The two genes.
    layer
        Ask the model of this layer or standard.
    top
        Sources to draw.
    """
    require_within("top", top, MAX_BARS)
    evidence, pair = space.evidence(a, b, layer=layer), space.score([(a, b)], layer=layer).iloc[0]
    sources, parts = evidence.iloc[:-1], evidence["contribution"]
    shown = sources[sources["contribution"].round(2) != 0].head(top)
    rest = sources["contribution"].drop(shown.index)
    names = [
        f"{short(title, LABEL)}\n{short(citation or detail, LABEL)}"
        for title, citation, detail in shown[["title", "citation", "detail"]].to_numpy()
    ]
    plain = {f"other sources ({len(rest)}), together": rest.sum()} if len(rest) else {}
    plain["starting point of every pair"] = parts.iloc[-1]
    figure = start(1.6 + BAR_HEIGHT * (len(names) + len(plain)))
    axes = add_axes(figure)
    draw_bars(axes, [*names, *plain], [*shown["contribution"], *plain.values()], plain=len(plain))
    axes.set_xlabel("Contribution to the log-odds")
    recorded = (
        f"recorded in {short(pair.measured_in, 80)}" if pair.measured_in else "no layer records it"
    )
    chance = (
        f"Held-out pairs that scored like this shared a set {pair.chance:.0%} of the time. "
        if "chance" in pair
        else ""
    )
    return finish(
        figure,
        f"{gene_name(space, a)} and {gene_name(space, b)}: probability "
        f"{probability_text(pair.probability)}{by_model(space, layer)}",
        f"The pair is {pair.kind}: {recorded}. Bars to the right raise the probability and bars "
        f"to the left lower it. They add up to its log-odds, {parts.sum():+.2f}. {chance}"
        + short(space.publication_note(a, b), 200),
    )
