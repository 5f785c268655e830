"""The `plot` commands."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import gpu_starplast as gs
from gpu_starplast.cli.options import LayerName, RecordedIn, SpaceFile, open_space
from gpu_starplast.cli.output import say
from gpu_starplast.report.captions import BARS, NEIGHBOURS, PANELS, SOURCES_ALONE

plot = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Draw a neighbourhood, a pair or the evaluation, as PNG, SVG or PDF.",
    epilog="To draw the self-test: gpu-starplast selftest DATASET -o selftest.png",
)

Picture = Annotated[Path, Option("--output", "-o", help="Write to a .png, .svg or .pdf.")]
HiddenLayer = Annotated[str | None, Option("--layer", help="Only this held-out layer or standard.")]
Bars = Annotated[int, Option("--top", help="Sources to draw.")]


@plot.command()
def neighbourhood(
    space: SpaceFile,
    gene: Annotated[str, Argument(help="An id, symbol or alias.")],
    output: Picture,
    k: Annotated[int, Option("-k", help="Neighbours to draw.")] = NEIGHBOURS,
    layer: LayerName = None,
    recorded_in: RecordedIn = None,
) -> None:
    """A gene among its nearest genes, with a line for each layer that records a link."""
    options = {"layer": layer, "recorded_in": recorded_in}
    _draw(output, lambda: gs.plot_neighbourhood(open_space(space, layer), gene, k, **options))


@plot.command()
def evidence(
    space: SpaceFile,
    gene_a: str,
    gene_b: str,
    output: Picture,
    layer: LayerName = None,
    top: Bars = BARS,
) -> None:
    """What each source contributes to one pair's probability."""
    _draw(
        output,
        lambda: gs.plot_evidence(open_space(space, layer), gene_a, gene_b, layer=layer, top=top),
    )


@plot.command()
def profiles(
    space: SpaceFile,
    gene_a: str,
    gene_b: str,
    output: Picture,
    layer: LayerName = None,
    top: Annotated[int, Option(help="Experiments to draw.")] = PANELS,
    experiment: Annotated[
        list[str] | None, Option(help="Draw this experiment instead. Repeatable.")
    ] = None,
) -> None:
    """Two genes' measurements, in the experiments that matter most for the pair."""
    options = {"layer": layer, "top": top, "experiments": experiment}
    _draw(output, lambda: gs.plot_profiles(open_space(space, layer), gene_a, gene_b, **options))


@plot.command()
def nulls(space: SpaceFile, output: Picture, layer: HiddenLayer = None) -> None:
    """Each model's AUROC against the three nulls, with intervals."""
    _draw(output, lambda: gs.plot_nulls(open_space(space), layer=layer))


@plot.command()
def layers(
    space: SpaceFile,
    output: Picture,
    layer: HiddenLayer = None,
    integrated: Annotated[
        bool, Option("--integrated", help="The model for all layers, not each layer's own.")
    ] = False,
) -> None:
    """How well each held-out layer is found again, with intervals."""
    _draw(output, lambda: gs.plot_layers(open_space(space), layer=layer, integrated=integrated))


@plot.command()
def standards(
    space: SpaceFile,
    output: Picture,
    layer: Annotated[str | None, Option(help="Only this standard.")] = None,
    top: Bars = SOURCES_ALONE,
) -> None:
    """How well the models, and the best sources alone, find held-out curated sets."""
    _draw(output, lambda: gs.plot_standards(open_space(space), layer=layer, top=top))


@plot.command()
def reliability(space: SpaceFile, output: Picture, layer: LayerName = None) -> None:
    """The stated probability against the share of real links."""
    _draw(output, lambda: gs.plot_reliability(open_space(space), layer=layer))


@plot.command()
def weights(space: SpaceFile, output: Picture, layer: LayerName = None, top: Bars = BARS) -> None:
    """The sources that move the scores most."""
    _draw(output, lambda: gs.plot_weights(open_space(space), layer=layer, top=top))


def _draw(output: Path, make: Callable[[], Any]) -> None:
    """A bad path is refused before the figure is made."""
    from gpu_starplast.report.plots.canvas import plot_format

    plot_format(output)
    gs.save_plot(make(), output)
    say(f"Wrote {output}.")
