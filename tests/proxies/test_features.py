from functools import cache

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gpu_starplast as gs
from cpu_fallback import loops
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.proxies import cycles, spectrum
from tests.proxies import references
from tests.proxies.references import AWKWARD, random_graphs, renumbered

NAMES = ["size", "degree", "wl", "cycle", "spectral"]
GRAPHS = [*AWKWARD.values(), *random_graphs(0, 120)]


def ours(name, graphs, backend="numpy"):
    return getattr(gs, f"{name}_proxy")(graphs, backend=backend)


@cache
def expected(name):
    return np.array([getattr(references, name)(graph) for graph in GRAPHS], dtype=float)


@pytest.mark.parametrize("name", NAMES)
def test_matches_the_definition(name, backend):
    assert_allclose(ours(name, GRAPHS, backend), expected(name), rtol=0, atol=1e-11)


@pytest.mark.parametrize("name", NAMES)
def test_node_order_and_batch_size_change_nothing(name):
    backend = get_backend("numpy")
    backend.batch = 64
    shuffled = [renumbered(graph, seed) for seed, graph in enumerate(GRAPHS)]
    assert_allclose(ours(name, shuffled, backend), expected(name), rtol=0, atol=1e-11)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("graph", ["one node", "no edges", "one edge", "petersen"])
def test_one_graph_gives_a_series(name, graph, backend):
    values = ours(name, AWKWARD[graph], backend)
    assert values.name == name
    assert_allclose(values, getattr(references, name)(AWKWARD[graph]), atol=1e-11)


def test_exact_labels(backend):
    found = ours("wl_exact", GRAPHS[:40], backend)
    assert [found[place].to_dict() for place in range(40)] == [
        references.wl_exact(graph) for graph in GRAPHS[:40]
    ]
    assert ours("wl_exact", nx.empty_graph(2), backend).to_dict() == {"0": 0.5, "0:": 0.5}


def test_cycles_match_networkx():
    graphs = random_graphs(1, 25, largest=8)
    for graph, found in zip(graphs, ours("cycle", graphs).to_numpy(), strict=True):
        basis = [len(each) for each in nx.minimum_cycle_basis(graph)]
        short = [len(each) for each in nx.simple_cycles(graph, length_bound=4)]
        mean = np.mean(basis) if basis else 0
        assert_allclose(found, [len(basis), mean, short.count(3), short.count(4)])


def test_cycle_basis_of_graphs_that_need_wide_rows():
    graphs = [nx.random_regular_graph(3, 240, seed=1), nx.gnm_random_graph(130, 520, seed=2)]
    found = ours("cycle", graphs)["mean_cycle_length"]
    assert_allclose(found, [np.mean(references.basis_lengths(graph)) for graph in graphs])


@pytest.mark.parametrize("interpreted_steps", [0, 10**9])
def test_cycle_loops_agree_compiled_and_interpreted(monkeypatch, interpreted_steps):
    monkeypatch.setattr(loops, "INTERPRETED_STEPS", interpreted_steps)
    for name in ("plan_search", "basis_length"):
        monkeypatch.setattr(cycles, name, loops.Loop(getattr(cycles, name).function))
    graphs = [*AWKWARD.values(), nx.gnm_random_graph(130, 520, seed=2)]
    assert_allclose(ours("cycle", graphs), [references.cycle(graph) for graph in graphs])


def test_cycle_basis_past_its_memory_is_refused(monkeypatch):
    monkeypatch.setattr(cycles, "MAX_BASIS_BYTES", 8 * 1500)
    with pytest.raises(gs.InputError, match=r"graph 1 \(400 nodes, 1,600 edges\).*limit"):
        ours("cycle", [nx.cycle_graph(4), nx.gnm_random_graph(400, 1600, seed=2)])


@pytest.mark.parametrize("interpreted_steps", [0, 10**9])
def test_bisection_matches_lapack_compiled_and_interpreted(monkeypatch, interpreted_steps):
    monkeypatch.setattr(loops, "INTERPRETED_STEPS", interpreted_steps)
    for name in ("tridiagonalise", "bisect_largest"):
        monkeypatch.setattr(spectrum, name, loops.Loop(getattr(spectrum, name).function))
    graphs = [*AWKWARD.values(), *(nx.graph_atlas_g()[1:] if not interpreted_steps else [])]
    lapack = [references.spectral(graph) for graph in graphs]
    assert_allclose(ours("spectral", graphs), lapack, rtol=0, atol=1e-13)


def test_lanczos_matches_the_dense_solver(monkeypatch, backend):
    monkeypatch.setattr(spectrum, "MAX_DENSE_NODES", 4)
    assert_allclose(ours("spectral", GRAPHS[:70], backend), expected("spectral")[:70], atol=1e-11)


def test_large_graphs_with_known_answers(backend):
    n, blades = 1200, 700
    graphs = [
        nx.cycle_graph(n),
        nx.star_graph(n),
        nx.windmill_graph(blades, 3),
        nx.grid_2d_graph(30, 30, periodic=True),
    ]
    ring = 1 + np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2]) / n)
    torus = [2] + [1.5 + np.cos(2 * np.pi / 30) / 2] * 4
    spectra = [ring, [2, 1, 1, 1, 1], [1.5] * 5, torus]
    assert_allclose(ours("spectral", graphs, backend), spectra, rtol=0, atol=1e-11)
    counts = [
        [1, n, 0, 0],
        [0, 0, 0, 0],
        [blades, 3, blades, 0],
        [901, (899 * 4 + 60) / 901, 0, 900],
    ]
    assert_allclose(ours("cycle", graphs, backend), counts)


def test_direction_repeats_loops_and_weights_are_ignored():
    messy = nx.MultiDiGraph([("a", "b"), ("b", "a"), ("a", "b"), ("b", "c"), ("c", "c")])
    messy.add_edge("c", "a", weight=7)
    for name in NAMES:
        assert_allclose(ours(name, messy), ours(name, nx.complete_graph(3)), atol=1e-12)
