"""A structural-proxy analysis as JSON, Markdown or a heat map."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gpu_starplast import __version__
from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing
from gpu_starplast.proxies.analysis import CAUTION, ProxyAnalysis
from gpu_starplast.proxies.resampling import CONFIDENCE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Rises when a key of proxies.schema.json goes or changes its meaning, not when one is added.
SCHEMA_VERSION = 1
PICTURES = (".png", ".svg", ".pdf")
PANELS = {"separability": "Separability", "size_fixed": "With size held fixed"}


def save_proxies(
    analysis: ProxyAnalysis,
    *,
    json: str | Path | None = None,
    markdown: str | Path | None = None,
    heatmap: str | Path | None = None,
) -> None:
    """Write an analysis to each file that is named.

    Parameters
    ----------
    analysis : ProxyAnalysis
        From `compare_proxies`.
    json, markdown : str or Path, optional
        Files for every figure, and for a report to read.
    heatmap : str or Path, optional
        A .png, .svg or .pdf file.
    """
    check_destinations(json, markdown, heatmap=heatmap)
    for path, render in ((json, to_json), (markdown, to_markdown)):
        if path is not None:
            with replacing(path) as scratch:
                scratch.write_text(render(analysis), encoding="utf-8")
    if heatmap is not None:
        with replacing(heatmap) as scratch:
            heat_map(analysis).savefig(scratch, dpi=150)


def check_destinations(*others: str | Path | None, heatmap: str | Path | None) -> None:
    paths = [Path(each) for each in (*others, heatmap) if each is not None]
    for path in paths:
        check_writable(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two outputs would go to the same file. Give each its own.")
    if heatmap is not None and Path(heatmap).suffix.lower() not in PICTURES:
        raise InputError(f"Cannot draw {heatmap}: its name must end in {', '.join(PICTURES)}.")


def to_json(analysis: ProxyAnalysis) -> str:
    """The document that proxies.schema.json describes."""
    collections = [
        {
            "dataset": each.name,
            "graphs": sum(each.classes.values()),
            "nodes": each.nodes,
            "edges": each.edges,
            "classes": each.classes,
            "same_size_pairs": each.same_size_pairs,
            "notes": each.notes,
            "proxies": _records(each.proxies),
            "components": _records(each.components),
        }
        for each in analysis.collections
    ]
    outcomes = [
        {
            "outcome": each.outcome,
            "values": each.values,
            "descriptive": each.descriptive,
            "verdict": each.verdict,
            "proxies": _records(each.proxies),
        }
        for each in analysis.outcomes
    ]
    document = {
        "schema": "gpu-starplast/proxies",
        "schema_version": SCHEMA_VERSION,
        "version": __version__,
        "backend": analysis.backend,
        "seed": analysis.seed,
        "resamples": analysis.resamples,
        "confidence": CONFIDENCE,
        "caution": CAUTION,
        "collections": collections,
        "outcomes": outcomes,
    }
    return json.dumps(document, indent=1, allow_nan=False, ensure_ascii=False) + "\n"


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {key: None if pd.isna(value) or value == "" else value for key, value in row.items()}
        for row in frame.to_dict("records")
    ]


def to_markdown(analysis: ProxyAnalysis) -> str:
    parts = [
        "# Structural proxies",
        CAUTION,
        "## Separability",
        "The best component's |2 AUROC - 1|: 0 is chance, and 1 splits two classes perfectly.",
        _table(analysis.grid().reset_index()),
        "## With size held fixed",
        "The same, comparing only graphs that have the same number of nodes.",
        _table(analysis.grid("size_fixed").reset_index()),
    ]
    for outcome in analysis.outcomes:
        parts += [f"## Outcome: {_text(outcome.outcome)}", _text(outcome.verdict)]
        parts.append(_table(outcome.proxies))
    for each in analysis.collections:
        parts += [
            f"## Collection: {_text(each.name)}",
            f"{sum(each.classes.values()):,} graphs in {len(each.classes)} classes, with "
            f"{each.nodes:,} nodes and {each.edges:,} edges. Holding size fixed leaves "
            f"{each.same_size_pairs:,} pairs to compare.",
            _table(each.proxies),
        ]
    notes = [_text(note) for note in analysis.notes]
    if analysis.resamples:
        notes.append(
            f"`low` to `high` is a {CONFIDENCE:.0%} bootstrap interval. Permutation p-values allow "
            f"for choosing the best component. {analysis.resamples:,} resamples, seed "
            f"{analysis.seed}."
        )
    if notes:
        parts += ["## Notes", "\n".join(f"- {note}" for note in notes)]
    return "\n\n".join(parts) + "\n"


def _table(frame: pd.DataFrame) -> str:
    frame = frame.dropna(axis=1, how="all")
    numeric = [pd.api.types.is_float_dtype(kind) for kind in frame.dtypes]
    rows = [list(frame.columns), ["---:" if each else "---" for each in numeric]]
    rows += [[_cell(value) for value in row] for row in frame.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return _text(value)
    return "" if np.isnan(value) else f"{value:.1e}" if 0 < value < 1e-4 else f"{value:.4f}"


def _text(text: str) -> str:
    """Escape users' text for Markdown. An underscore inside a word needs no escape."""
    markup = r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])"
    text = re.sub(markup, r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;")


def heat_map(analysis: ProxyAnalysis) -> "Figure":
    """Collections by proxies, as they are and with size held fixed."""
    from matplotlib.figure import Figure

    names = [each.name for each in analysis.collections]
    labels = [name if len(name) <= 48 else name[:47] + "…" for name in names]
    # Rows shrink rather than let the picture outgrow what viewers open.
    inches = (9.5 + 0.08 * max(map(len, labels)), min(1.3 + 0.4 * len(names), 100))
    figure = Figure(figsize=inches, layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (column, title) in zip(panels, PANELS.items(), strict=True):
        grid = analysis.grid(column)
        image = axes.imshow(grid, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_title(title)
        axes.set_xticks(range(grid.shape[1]), grid.columns)
        axes.set_yticks(range(len(names)), labels, parse_math=False)
        axes.tick_params(length=0)
        for (row, place), value in np.ndenumerate(grid):
            text = "n/a" if np.isnan(value) else f"{value:.2f}"
            colour = "white" if value > 0.6 else "black"
            axes.text(place, row, text, ha="center", va="center", color=colour)
    figure.colorbar(image, ax=panels, label="|2 AUROC - 1|", pad=0.02, aspect=6 + 2 * len(names))
    figure.supxlabel("Structural proxies, not mechanisms", fontsize="small", color="dimgray")
    return figure
