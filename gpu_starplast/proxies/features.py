"""Each proxy as a function of one networkx graph, or of anything `load_collection` takes.

One graph gives a Series, and a collection a frame with a row for each graph.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from gpu_starplast.backend.fallback import run_with_fallback
from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import expand
from gpu_starplast.proxies import cycles, degrees, spectrum, subtrees
from gpu_starplast.proxies.batch import Batch
from gpu_starplast.proxies.collection import GraphCollection, is_graph
from gpu_starplast.proxies.sources import load_collection


class Proxy(NamedTuple):
    compute: Callable[[Batch], Array]  # a row for each component, a column for each graph
    components: tuple[str, ...]


PROXIES = {
    "size": Proxy(degrees.size, ("nodes",)),
    "degree": Proxy(
        degrees.degree, ("mean_degree", "max_degree", "std_degree", "isolated_nodes", "density")
    ),
    "wl": Proxy(subtrees.wl, tuple(f"bucket_{each}" for each in range(subtrees.BUCKETS))),
    "cycle": Proxy(cycles.cycle, ("betti_1", "mean_cycle_length", "triangles", "four_cycles")),
    "spectral": Proxy(
        spectrum.spectral, tuple(f"eigenvalue_{each + 1}" for each in range(spectrum.EIGENVALUES))
    ),
}


def size_proxy(graphs: Any, *, backend: str | Backend = "auto") -> pd.DataFrame | pd.Series:
    """The number of nodes.

    Parameters
    ----------
    graphs : networkx graph or collection
        One graph, or anything that `load_collection` takes.
    backend : str
        "auto", "rapids", "cupy" or "numpy".
    """
    return _values("size", graphs, backend)


def degree_proxy(graphs: Any, *, backend: str | Backend = "auto") -> pd.DataFrame | pd.Series:
    """Mean, maximum and population standard deviation of degree, isolated nodes and density.

    Parameters
    ----------
    graphs : networkx graph or collection
        One graph, or anything that `load_collection` takes.
    backend : str
        "auto", "rapids", "cupy" or "numpy".
    """
    return _values("degree", graphs, backend)


def wl_proxy(graphs: Any, *, backend: str | Backend = "auto") -> pd.DataFrame | pd.Series:
    """Frequencies of two rounds of Weisfeiler-Lehman labels, hashed into 32 buckets.

    Parameters
    ----------
    graphs : networkx graph or collection
        One graph, or anything that `load_collection` takes.
    backend : str
        "auto", "rapids", "cupy" or "numpy".
    """
    return _values("wl", graphs, backend)


def cycle_proxy(graphs: Any, *, backend: str | Backend = "auto") -> pd.DataFrame | pd.Series:
    """First Betti number, mean length of a minimum cycle basis, triangles and simple 4-cycles.

    Parameters
    ----------
    graphs : networkx graph or collection
        One graph, or anything that `load_collection` takes.
    backend : str
        "auto", "rapids", "cupy" or "numpy".

    Examples
    --------
    >>> import networkx as nx
    >>> cycle_proxy(nx.house_graph()).tolist()
    [2.0, 3.5, 1.0, 1.0]
    """
    return _values("cycle", graphs, backend)


def spectral_proxy(graphs: Any, *, backend: str | Backend = "auto") -> pd.DataFrame | pd.Series:
    """The five largest eigenvalues of D^-1/2 (D - A) D^-1/2, repeats included, padded with 0.

    Parameters
    ----------
    graphs : networkx graph or collection
        One graph, or anything that `load_collection` takes.
    backend : str
        "auto", "rapids", "cupy" or "numpy".
    """
    return _values("spectral", graphs, backend)


def wl_exact_proxy(graphs: Any, *, backend: str | Backend = "auto") -> pd.Series:
    """The frequency of each Weisfeiler-Lehman label that occurs, by graph and label.

    The label `3` is a node of degree 3, and `3:1,2x2` one with neighbours of degree 1, 2 and 2.

    Parameters
    ----------
    graphs : networkx graph or collection
        One graph, or anything that `load_collection` takes.
    backend : str
        "auto", "rapids", "cupy" or "numpy".
    """
    found = run_with_fallback(partial(_wl_exact, load_collection(graphs)), backend)
    return found.droplevel(0) if is_graph(graphs) else found


def _wl_exact(collection: GraphCollection, engine: Backend) -> pd.Series:
    xp, to_host = engine.xp, engine.to_host
    with engine.running():
        batch = Batch(collection, engine)
        found = subtrees.wl_exact(batch)
        names = pd.Index(found.names(xp.arange(len(found))), name="label")
        labels = expand(xp, found.bounds[:-1], found.bounds[1:] - found.bounds[:-1])[0]
        order = xp.argsort(Pairs(found.graphs, labels).keys())
        keys = [batch.collection.ids[to_host(found.graphs[order])], names[to_host(labels[order])]]
        index = pd.MultiIndex.from_arrays(keys)
        return pd.Series(to_host(found.frequencies[order]), index, name="wl_exact")


def _values(name: str, graphs: Any, backend: str | Backend) -> pd.DataFrame | pd.Series:
    collection, proxy = load_collection(graphs), PROXIES[name]

    def compute(engine: Backend) -> Array:
        with engine.running():
            return engine.to_host(proxy.compute(Batch(collection, engine)))

    rows = run_with_fallback(compute, backend)
    frame = pd.DataFrame(rows.T, collection.ids, list(proxy.components))
    return frame.iloc[0].rename(name) if is_graph(graphs) else frame
