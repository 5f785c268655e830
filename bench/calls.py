"""Our Python calls, each timed in the process that `processes.call` gives it."""

import sys
import tempfile
import time
from typing import Any

import gpu_starplast as gs
from bench.processes import Figures, first_and_warm
from bench.queries import QUERIES, Asked, Opened


def build(
    dataset: str, backend: str, known: list[str], options: dict[str, str], repeats: int
) -> Figures:
    """Load and build. The first call also imports the libraries and starts the device."""

    def work() -> Figures:
        start = time.perf_counter()
        data = gs.load_dataset(dataset, known=known, backend=backend)
        loading = time.perf_counter() - start
        space = gs.build(data, backend=backend, **options)
        return {"stages": {"loading": loading} | space.contents.record["seconds"]}

    return first_and_warm(work, repeats) | _device_peak()


def selftest(dataset: str, backend: str, options: dict[str, Any], repeats: int) -> Figures:
    def work() -> Any:
        data = gs.load_dataset(dataset, backend=backend)
        return gs.hidden_edge_test(data, backend=backend, **options)

    return first_and_warm(work, repeats) | _device_peak()


def check(dataset: str, backend: str, known: list[str], repeats: int) -> Figures:
    def work() -> Any:
        return gs.load_dataset(dataset, known=known, backend=backend).overview()

    return first_and_warm(work, repeats)


def sweep(dataset: str, backend: str, seeds: list[int], repeats: int) -> Figures:
    def work() -> Any:
        with tempfile.TemporaryDirectory() as folder:
            return gs.sweep(dataset, folder, seeds=seeds, backend=backend)

    return first_and_warm(work, repeats)


def query(name: str, file: str, choices: list[Any], repeats: int) -> Figures:
    """A question to a space that is already open."""
    import pandas as pd

    space, asked = gs.load_space(file), Asked(*choices)
    opened = Opened(
        pd.read_parquet(asked.pairs) if name == "score" else None,
        gs.load_space(asked.other) if name == "compare" else None,
    )
    return first_and_warm(lambda: QUERIES[name].python(space, asked, opened), repeats)


def neighbourhood_proxies(dataset: str, backend: str, choice: dict, repeats: int) -> Figures:
    def work() -> Any:
        collection = gs.gene_neighbourhoods(gs.load_dataset(dataset), **choice)
        return gs.compare_proxies(collection, backend=backend).table

    return first_and_warm(work, repeats)


def proxies(folder: str | None, backend: str) -> Figures:
    from bench.proxies import run

    return run(folder, backend=backend) | _device_peak()


def _device_peak() -> Figures:
    """CuPy's pool keeps all it has taken. What RAPIDS allocates for itself is not in it."""
    cupy = sys.modules.get("cupy")
    return {"device_mb": cupy.get_default_memory_pool().total_bytes() / 2**20} if cupy else {}
