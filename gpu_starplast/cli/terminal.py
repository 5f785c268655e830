"""Laying a table out to fit a terminal. Pipes and files get every row and column as they are."""

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gpu_starplast.cli.text import printable

# Laying out more than this takes seconds, and scrolls away unread.
SHOWN_ROWS = 500
# Spaces between columns.
GUTTER = 2
# A sentence in a narrower column is hard to read.
NARROWEST = 16
# A longer word may be folded: two such columns still leave 80 room for a probability and layers.
LONGEST_WORD = 22
# Sentences that stand under their row, across the whole width.
UNDER_ROW = ("top_evidence", "neighbours", "listed_genes", "note", "detail", "published")


def print_table(frame: pd.DataFrame) -> str:
    """Returns a sentence on what there was no room for, if anything."""
    console, shown = Console(), _compact(frame.head(SHOWN_ROWS))
    cells = {str(name): _texts(column) for name, column in shown.items()}
    cells = {name: texts for name, texts in cells.items() if any(texts) or not texts}
    under = {name: cells.pop(name) for name in UNDER_ROW if name in cells}
    widths = _widths(cells, console.width)

    def row(texts: list[str], heading: bool = False) -> Table:
        grid = Table.grid()
        for name, width in widths.items():
            if grid.columns:
                grid.add_column(width=GUTTER)
            grid.add_column(
                width=width,
                justify="right" if shown[name].dtype.kind in "iuf" else "left",
                overflow="fold",
                vertical="bottom" if heading else "top",
            )
        spaced = [Text(part) for text in texts for part in ("", text)][1:]
        grid.add_row(*spaced, style="bold" if heading else None)
        return grid

    with console:
        console.print(row([_heading(name) for name in widths], heading=True))
        console.print(("-" if console.options.ascii_only else "─") * _span(widths))
        for place in range(len(shown)):
            console.print(row([cells[name][place] for name in widths]))
            for name, texts in under.items():
                if texts[place]:
                    line = Text(f"{_heading(name)}: {texts[place]}", "dim")
                    console.print(Padding(line, (0, 0, 1, GUTTER), expand=False))
    cuts = [f"{len(frame) - SHOWN_ROWS:,} more rows"] if len(frame) > SHOWN_ROWS else []
    cuts += [name for name in cells if name not in widths]
    return f"No room for {', '.join(cuts)}. Pipe the output, or use -o, for all." if cuts else ""


def _compact(frame: pd.DataFrame) -> pd.DataFrame:
    """A gene's id, symbol and product in one cell; `kind` and `in_layer` in `measured_in`."""
    for gene, end in (("gene_a", "_a"), ("gene_b", "_b"), ("voter", ""), ("gene", "")):
        symbol, product = f"symbol{end}", f"product{end}"
        if {gene, symbol, product} <= set(frame):
            named = frame[gene] + " " + frame[symbol] + "\n" + frame[product]
            frame = frame.assign(**{gene: named}).drop(columns=[symbol, product])
    if "measured_in" in frame:
        layers = frame["measured_in"].replace("", "(inferred)")
        layers = layers.mask(frame["kind"] == "annotated", layers + " (annotated)")
        if "in_layer" in frame:
            is_elsewhere = ~frame["in_layer"] & (frame["kind"] != "inferred")
            layers = layers.mask(is_elsewhere, layers + "\n(not the layer asked)")
        frame = frame.assign(measured_in=layers).drop(columns=["kind", "in_layer"], errors="ignore")
    return frame


def _texts(column: pd.Series) -> list[str]:
    # Small rates and errors would all read 0.000.
    is_small = column.dtype.kind == "f" and 0 < column.abs().max() < 0.01

    def text(value: object) -> str:
        if pd.isna(value):
            return ""
        if not isinstance(value, float):
            return printable(str(value)).expandtabs(1).strip()
        number = f"{value:.2g}" if is_small else f"{value:z.3f}"
        return ">0.999" if number == "1.000" and column.name == "probability" else number

    return [text(value) for value in column]


def _widths(cells: dict[str, list[str]], room: int) -> dict[str, int]:
    """Of as many of the first columns as fit. Sentences wrap before any word is folded."""
    words, least, widths = {}, {}, {}
    for name, texts in cells.items():
        lines = [*_heading(name).split(), *(line for text in texts for line in text.splitlines())]
        widest = max(map(cell_len, lines))
        words[name] = max(cell_len(word) for line in lines for word in [*line.split(), ""])
        least[name] = min(max(words[name], min(widest, NARROWEST)), LONGEST_WORD)
        widths[name] = min(max(widest, len(name)), room)

    def slack(name: str) -> tuple[bool, bool, int]:
        return widths[name] > least[name], widths[name] > words[name], widths[name]

    while len(least) > 1 and _span(least) > room:
        del widths[least.popitem()[0]]
    while _span(widths) > room:
        widths[max(widths, key=slack)] -= 1
    return widths


def _span(widths: dict[str, int]) -> int:
    return sum(widths.values()) + GUTTER * (len(widths) - 1)


def _heading(name: str) -> str:
    return name.replace("_", " ")
