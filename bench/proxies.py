"""Time the structural proxies beside a plain networkx version of the published definitions.

python -m bench.proxies [FOLDER_OF_TU_ZIPS] [--backend NAME]
"""

import argparse
import json
import mmap
import threading
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from scipy.stats import mannwhitneyu
from threadpoolctl import threadpool_limits

import gpu_starplast as gs

PUBLISHED = ("MUTAG", "PROTEINS", "NCI1")
# About the shape of TUDataset's REDDIT-BINARY.
LARGE_GRAPHS, LARGEST_NODES, MEAN_NODES = 2000, 4000, 430


def run(folder: str | Path | None, *, backend: str = "numpy", repeats: int = 3) -> dict[str, Any]:
    """Best times in seconds, after a first run that loads libraries and compiled code.

    `published` needs MUTAG.zip, PROTEINS.zip and NCI1.zip in `folder`, and says so without them.
    """
    zips = [Path(folder or "") / f"{name}.zip" for name in PUBLISHED]
    if folder and all(path.is_file() for path in zips):
        published = time_published(zips, backend, repeats)
    else:
        published = {"skipped": f"needs a folder with the zips of {', '.join(PUBLISHED)}"}
    return {"backend": backend, "published": published, "large": time_large(backend)}


def time_published(zips: list[Path], backend: str, repeats: int) -> dict[str, Any]:
    """From the zips to the table. Ours also gives `wl_exact` and the figures at fixed size."""

    def ours(**options: int) -> gs.ProxyAnalysis:
        return gs.compare_proxies(zips, backend=backend, **options)

    first, grid = _timed(lambda: ours(resamples=0).grid())
    table = _best(lambda: ours(resamples=0).table, repeats)[0]
    resampled = _best(lambda: ours().table, repeats)[0]
    with threadpool_limits(1):  # on matrices this small, BLAS threads only slow it down
        plain, theirs = _best(lambda: [plain_separabilities(path) for path in zips], repeats)
    return {
        "first_call": first,
        "table": table,
        "with_resampling": resampled,
        "networkx": plain,
        "times_as_fast": plain["seconds"] / table["seconds"],
        "resampling_adds_seconds": resampled["seconds"] - table["seconds"],
        "largest_difference": float(np.abs(grid.to_numpy()[:, :5] - theirs).max()),
    }


def time_large(backend: str) -> dict[str, Any]:
    """The whole analysis, resampling included, of `large_collection`."""
    collection = large_collection()
    warm = gs.load_collection([nx.wheel_graph(400), nx.complete_graph(99)] * 20, "ab" * 20)
    gs.compare_proxies(warm, backend=backend)
    memory, done = [_resident_bytes()], threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            memory.append(_resident_bytes())

    threading.Thread(target=watch, daemon=True).start()
    times = _timed(lambda: gs.compare_proxies(collection, backend=backend).table)[0]
    done.set()
    return times | {
        "graphs": len(collection),
        "mean_nodes": float(collection.starts[-1] / len(collection)),
        "largest_nodes": int(np.diff(collection.starts).max()),
        "edges": len(collection.edges),
        "added_host_megabytes": (max(memory) - memory[0]) / 2**20,
    }


def large_collection(seed: int = 0) -> gs.GraphCollection:
    """Hubs, repeated and crowded eigenvalues, long cycles: each kind once at the largest size."""
    kinds: list[Callable[[int, int], nx.Graph]] = [
        lambda n, seed: nx.barabasi_albert_graph(n, 2, seed),
        lambda n, seed: nx.gnm_random_graph(n, 3 * n, seed),
        lambda n, seed: nx.watts_strogatz_graph(n, 6, 0.1, seed),
        lambda n, seed: nx.random_geometric_graph(n, (2 / n) ** 0.5, seed=seed),
        lambda n, _: nx.star_graph(n - 1),
        lambda n, _: nx.windmill_graph(n // 3 - 1, 4),
        lambda n, _: nx.cycle_graph(n),
        lambda n, _: nx.grid_2d_graph(10, n // 10, periodic=True),
    ]
    spread = np.random.default_rng(seed).lognormal(0, 0.7, LARGE_GRAPHS - len(kinds))
    rest = LARGE_GRAPHS * (MEAN_NODES + 2) - LARGEST_NODES * len(kinds)  # some kinds round down
    sizes = np.clip(spread * rest / spread.sum(), 30, LARGEST_NODES).round().astype(int).tolist()
    sizes = [LARGEST_NODES] * len(kinds) + sizes
    graphs = [kinds[place % len(kinds)](nodes, seed + place) for place, nodes in enumerate(sizes)]
    return gs.load_collection(graphs, np.arange(LARGE_GRAPHS) % 2, name="large")


def plain_separabilities(path: Path) -> list[float]:
    """The published analysis, a graph at a time, with its arbitrary cycle basis."""
    graphs, labels = _read_graphs(path)
    first = labels == labels[0]
    best = []
    for proxy in (_size, _degree, _wl, _cycle, _spectral):
        values = np.array([proxy(graph) for graph in graphs], dtype=float)
        u = mannwhitneyu(values[first], values[~first]).statistic
        best.append(float(np.abs(2 * u / (first.sum() * (~first).sum()) - 1).max()))
    return best


def _read_graphs(path: Path) -> tuple[list[nx.Graph], np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        edges, owners, labels = (
            np.loadtxt(archive.read(name).decode().splitlines(), dtype=int, delimiter=",")
            for ending in ("_A.txt", "_graph_indicator.txt", "_graph_labels.txt")
            for name in archive.namelist()
            if name.endswith(ending)
        )
    graphs = [nx.Graph() for _ in labels]
    graph_of = {node: graphs[owner - 1] for node, owner in enumerate(owners.tolist(), 1)}
    for node, graph in graph_of.items():
        graph.add_node(node)
    for a, b in edges.tolist():
        graph_of[a].add_edge(a, b)
    return graphs, labels


def _size(graph: nx.Graph) -> Any:
    return [len(graph)]


def _degree(graph: nx.Graph) -> Any:
    degrees = np.array([degree for _, degree in graph.degree])
    return [degrees.mean(), degrees.max(), degrees.std(), (degrees == 0).sum(), nx.density(graph)]


def _wl(graph: nx.Graph) -> Any:
    labels, seen = dict.fromkeys(graph, 0), []
    for _ in range(2):
        labels = {
            node: hash((labels[node], tuple(sorted(labels[other] for other in around)))) & 0xFFFF
            for node, around in graph.adjacency()
        }
        seen += labels.values()
    return np.bincount(np.array(seen) % 32, minlength=32) / len(seen)


def _cycle(graph: nx.Graph) -> Any:
    lengths = [len(cycle) for cycle in nx.cycle_basis(graph)]
    triangles = sum(nx.triangles(graph).values()) // 3
    return [len(lengths), sum(lengths) / max(len(lengths), 1), triangles, lengths.count(4)]


def _spectral(graph: nx.Graph) -> Any:
    # Dense from the start: through networkx's sparse Laplacian, the whole run takes twice as long.
    adjacency = nx.to_numpy_array(graph)
    degrees = adjacency.sum(axis=1)
    scale = np.maximum(degrees, 1) ** -0.5
    values = np.linalg.eigvalsh(scale[:, None] * (np.diag(degrees) - adjacency) * scale)
    return np.r_[values[::-1], np.zeros(5)][:5]


def _resident_bytes() -> float:
    """NaN anywhere but on Linux."""
    pages = Path("/proc/self/statm")
    return int(pages.read_text().split()[1]) * mmap.PAGESIZE if pages.exists() else np.nan


def _timed(work: Callable[[], Any]) -> tuple[dict[str, float], Any]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}, result


def _best(work: Callable[[], Any], repeats: int) -> tuple[dict[str, float], Any]:
    return min((_timed(work) for _ in range(repeats)), key=lambda run: run[0]["seconds"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="holds MUTAG.zip, PROTEINS.zip and NCI1.zip")
    parser.add_argument("--backend", default="numpy")
    print(json.dumps(run(**vars(parser.parse_args())), indent=1))
