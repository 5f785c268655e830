"""Each question to a space, as a command and as the Python call that does the same work."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gpu_starplast as gs


class Asked(NamedTuple):
    """What `datasets.write_questions` chose and wrote. All of it can pass through JSON."""

    genes: list[str]
    label: str | None
    word: str  # the start of many genes' names
    pairs: str  # a file of pairs to score
    other: str  # a second space, built without one layer
    folder: str  # for outputs

    def output(self, suffix: str) -> Path:
        return Path(self.folder, f"out.{suffix}")


class Query(NamedTuple):
    command: str
    arguments: Callable[[Asked], list[Any]]  # those after the space
    # Gets the open space, and the files of `Asked` opened as `Opened`.
    python: Callable[[Any, Asked, "Opened"], Any]


class Opened(NamedTuple):
    """Inputs that a Python caller already holds."""

    pairs: Any
    other: Any


QUERIES = {
    "neighbours": Query(
        "neighbours", lambda q: q.genes[:1], lambda space, q, _: space.neighbours(q.genes[0])
    ),
    "evidence": Query(
        "evidence", lambda q: q.genes[:2], lambda space, q, _: space.evidence(*q.genes[:2])
    ),
    "describe": Query(
        "describe", lambda q: q.genes[:1], lambda space, q, _: space.describe(q.genes[0]).to_frame()
    ),
    "find": Query("find", lambda q: [q.word], lambda space, q, _: space.find(q.word)),
    "enrich": Query("enrich", lambda q: q.genes, lambda space, q, _: space.enrich(q.genes)),
    "expand": Query("expand", lambda q: q.genes, lambda space, q, _: space.expand(q.genes)),
    "gaps": Query("gaps", lambda _: [], lambda space, *_: space.gaps()),
    "pairs": Query("pairs", lambda _: [], lambda space, *_: space.to_frame()),
    "score": Query(
        "score",
        lambda q: [q.pairs, "-o", q.output("parquet")],
        lambda space, _, opened: space.score(opened.pairs),
    ),
    "modules": Query("modules", lambda _: [], lambda space, *_: space.modules().members),
    "annotate": Query(
        "annotate", lambda q: ["--label", q.label], lambda space, q, _: space.annotate(q.label)
    ),
    "compare": Query(
        "compare", lambda q: [q.other], lambda space, _, opened: space.compare(opened.other).pairs()
    ),
    "report": Query("report", lambda _: [], lambda space, *_: space.report.summary()),
    "methods": Query("report", lambda _: ["--methods"], lambda space, *_: space.methods()),
    "page": Query(
        "report",
        lambda q: ["-o", q.output("html")],
        lambda space, q, _: gs.write_page(space, q.output("html")),
    ),
    "plot": Query(
        "plot neighbourhood",
        lambda q: [q.genes[0], "-o", q.output("png")],
        lambda space, q, _: gs.save_plot(gs.plot_neighbourhood(space, q.genes[0]), q.output("png")),
    ),
    "export": Query(
        "export",
        lambda q: ["-o", q.output("graphml")],
        lambda space, q, _: gs.export_graph(space.graph(), q.output("graphml")),
    ),
}
