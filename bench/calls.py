"""Our Python calls, each timed in the process that `processes.call` gives it."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gpu_starplast as gs
from bench.processes import Figures, first_and_warm


def build(dataset: str, backend: str, options: dict[str, str], repeats: int) -> Figures:
    """Load and build. The first call also imports the libraries and starts the device."""

    def work() -> Figures:
        start = time.perf_counter()
        data = gs.load_dataset(dataset, backend=backend)
        loading = time.perf_counter() - start
        space = gs.build(data, backend=backend, **options)
        return {"stages": {"loading": loading} | space.contents.record["seconds"]}

    return first_and_warm(work, repeats) | _device_peak()


def selftest(dataset: str, backend: str, options: dict[str, Any], repeats: int) -> Figures:
    def work() -> Any:
        data = gs.load_dataset(dataset, backend=backend)
        return gs.hidden_edge_test(data, backend=backend, **options)

    return first_and_warm(work, repeats) | _device_peak()


def check(dataset: str, backend: str, repeats: int) -> Figures:
    return first_and_warm(lambda: gs.load_dataset(dataset, backend=backend).overview(), repeats)


def query(name: str, file: str, asked: dict[str, Any], repeats: int) -> Figures:
    """A question to a space that is already open."""
    import pandas as pd

    space, genes, folder = gs.load_space(file), asked["genes"], Path(file).parent
    pairs = pd.read_parquet(asked["pairs"]) if name == "score" else None
    questions: dict[str, Callable[[], Any]] = {
        "neighbours": lambda: space.neighbours(genes[0]),
        "evidence": lambda: space.evidence(*genes[:2]),
        "gaps": space.gaps,
        "pairs": space.to_frame,
        "score": lambda: space.score(pairs),
        "report": space.report.summary,
        "page": lambda: gs.write_page(space, folder / "page.html"),
        "expand": lambda: space.expand(genes),
        "annotate": lambda: space.annotate(asked["label"]),
        "export": lambda: gs.export_graph(space.graph(), folder / "space.graphml"),
    }
    return first_and_warm(questions[name], repeats)


def proxies(folder: str | None, backend: str) -> Figures:
    from bench.proxies import run

    return run(folder, backend=backend) | _device_peak()


def _device_peak() -> Figures:
    """CuPy's pool keeps all it has taken. What RAPIDS allocates for itself is not in it."""
    cupy = sys.modules.get("cupy")
    return {"device_mb": cupy.get_default_memory_pool().total_bytes() / 2**20} if cupy else {}
