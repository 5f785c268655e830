"""What every plot starts from, and saving one. Users' text is never read as mathematics."""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing
from gpu_starplast.report.captions import COLOURS

# Each format, less its time stamp: the same plot gives the same file.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
# Text stays text, which journals ask for and drawing programs can edit.
SAVING: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "gpu-starplast"}
DPI, NOTEBOOK_DPI = 200, 100
# Inches: the text width of a journal's page.
WIDTH = 7.0
# Points, and the characters of that size that fit an inch.
FONT_SIZE, CHARACTERS_PER_INCH = 9, 14
# Inches for a bar with a label of two lines, and the most bars that make a usable file.
BAR_HEIGHT, MAX_BARS = 0.33, 200
# They have no glyph, and XML cannot hold them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


class Plot(Figure):
    """A figure that shows itself in a notebook without pyplot, which would keep it for ever."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png", dpi=NOTEBOOK_DPI)
        return buffer.getvalue()


def save_plot(figure: Figure, path: str | Path) -> None:
    """Write a figure as PNG, SVG or PDF, by the suffix. A failure leaves an earlier file whole.

    Parameters
    ----------
    figure
        What a `plot_*` function returned.
    path
        Ends in .png, .svg or .pdf.
    """
    suffix = plot_format(path)
    with replacing(path) as scratch, rc_context(SAVING):
        figure.savefig(scratch, format=suffix, dpi=DPI, metadata=FORMATS[suffix])


def plot_format(path: str | Path) -> str:
    """Also a way to refuse a bad path before the work that fills the plot."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise InputError(f"Cannot tell a format from {path}. End it in .{', .'.join(FORMATS)}.")
    check_writable(path)
    return suffix


def start(height: float, width: float = WIDTH) -> Plot:
    return Plot(figsize=(width, height), layout="constrained", facecolor="white")


def add_axes(figure: Figure, *place: int, **shared: Any) -> Axes:
    axes = figure.add_subplot(*place, **shared)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(COLOURS["faint"])
    axes.tick_params(labelsize=FONT_SIZE, color=COLOURS["faint"])
    axes.xaxis.label.set_fontsize(FONT_SIZE)
    axes.yaxis.label.set_fontsize(FONT_SIZE)
    axes.set_axisbelow(True)
    return axes


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Row 0 is at the top."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def draw_bars(axes: Axes, names: Sequence[str], values: Sequence[float], *, plain: int = 0) -> None:
    """Labelled bars either side of zero. The last `plain` are grey."""
    colours = [COLOURS["lowers" if value < 0 else "raises"] for value in values]
    colours[len(colours) - plain :] = [COLOURS["faint"]] * plain
    bars = axes.barh(range(len(values)), values, height=0.62, color=colours)
    axes.bar_label(bars, fmt="{:+.2f}", padding=3, fontsize=FONT_SIZE - 1)
    axes.axvline(0, color=COLOURS["faint"], linewidth=0.8)
    axes.margins(x=0.16)
    name_rows(axes, names)
    axes.tick_params(axis="y", labelsize=FONT_SIZE - 1)


def finish(figure: Plot, title: str, caption: str) -> Plot:
    """Add the title and the sentence on how to read the plot, and make all text literal."""
    room = int(figure.get_figwidth() * CHARACTERS_PER_INCH)
    figure.suptitle(fill(title, room * 3 // 4), x=0.012, ha="left", fontsize=11, fontweight="bold")
    figure.supxlabel(
        fill(caption, room), x=0.012, ha="left", fontsize=FONT_SIZE - 0.5, color=COLOURS["muted"]
    )
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    return figure


def short(text: str, limit: int) -> str:
    """Users' text as one line of at most `limit` characters."""
    line = " ".join(_CONTROL.sub(" ", text).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def require_within(name: str, value: int, most: int) -> None:
    if not 1 <= value <= most:
        raise InputError(f"{name} must be from 1 to {most} in a plot, not {value}.")
