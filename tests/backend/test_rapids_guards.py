"""Over stand-ins that are made to go wrong: a fault in RAPIDS stops the run with a next step."""

import numpy as np
import pytest

import gpu_starplast as gs
from gpu_starplast import BackendError
from tests.support import rapids_stand_ins as fake
from tests.support.backends import make_backend
from tests.support.examples import GRAPHS, every_pair, upload_graph, upload_pairs
from tests.support.workload import run_rapids_steps

CUGRAPH = fake.MODULES["pylibcugraph"]


def flip_sign(model):
    model.coef_ = -model.coef_
    return model


FAULTS = {
    "ranks from one": (fake.GroupBy, "cumcount", lambda s: fake.Series(s._series + 1), "edges"),
    "sorted backwards": (
        fake.DataFrame,
        "sort_values",
        lambda found: fake.DataFrame(found._frame[::-1]),
        "edges",
    ),
    "keys unsorted": (fake.Series, "sort_values", lambda s: fake.Series(s._series[::-1]), "pairs"),
    "keys lost": (fake.Series, "drop_duplicates", lambda s: fake.Series(s._series[::2]), "pairs"),
    "pairs shuffled": (CUGRAPH, "overlap_coefficients", lambda r: [r[2][::-1]], "partners"),
    "float32 overlap": (CUGRAPH, "overlap_coefficients", lambda r: [r[2].astype("f4")], "partners"),
    "half precision": (
        fake.NearestNeighbors,
        "kneighbors",
        lambda found: (found[0].astype("f2").astype("f4"), found[1]),
        "genes",
    ),
    "no neighbour": (fake.NearestNeighbors, "kneighbors", lambda r: (r[0], r[1] - 1), "genes"),
    "classes swapped": (fake.LogisticRegression, "fit", flip_sign, "fit"),
}


@pytest.mark.parametrize(("owner", "name", "spoil", "result"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_result_stops_the_run(monkeypatch, owner, name, spoil, result):
    sound = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **options: spoil(sound(*given, **options)))
    with pytest.raises(BackendError, match=rf"wrong result for the \w+ {result}.*--backend cupy"):
        run_rapids_steps(make_backend("rapids-stand-in"))


@pytest.mark.parametrize(("owner", "name", "spoil", "result"), FAULTS.values(), ids=FAULTS)
def test_the_default_build_goes_through_every_step(monkeypatch, owner, name, spoil, result):
    sound = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **options: spoil(sound(*given, **options)))
    with pytest.raises(BackendError, match=rf"wrong result for the \w+ {result}"):
        gs.build(gs.planted_organism(genes=300), backend=make_backend("rapids-stand-in"))


UNNOTICED = {
    "strongest_edges": lambda edges: edges[::3],
    "shared_partners": lambda sums: 0 * sums,
    "propose_nearest": lambda found: (found[0][::-1].copy(), found[1]),
}


@pytest.mark.parametrize("operation", UNNOTICED)
def test_each_step_of_rapids_decides_the_default_answers(monkeypatch, operation):
    """With the fault placed after the spot check, and pairs compared by their order."""
    data, backend = gs.planted_organism(genes=300), make_backend("rapids-stand-in")
    sound, spoil = getattr(backend, operation), UNNOTICED[operation]
    monkeypatch.setattr(backend, operation, lambda *given: spoil(sound(*given)))
    found, expected = (
        gs.build(data, backend=each).contents.rankings[""] for each in (backend, "numpy")
    )
    best = [each.pairs.keys()[np.argsort(-each.logits)[:200]] for each in (found, expected)]
    assert (best[0] != best[1]).mean() > 0.5


def test_a_graph_is_handed_to_cugraph_once_for_all_its_pairs(monkeypatch):
    backend, sound, built = make_backend("rapids-stand-in"), CUGRAPH.SGGraph, []
    monkeypatch.setattr(CUGRAPH, "SGGraph", lambda **given: built.append(1) or sound(**given))
    pairs = upload_pairs(backend, every_pair(GRAPHS["hubs"]))
    whole = upload_graph(backend, GRAPHS["hubs"])
    half = whole.restricted(backend.xp.arange(len(whole.edges)) % 2)
    sums = [float(graph.adamic_adar(pairs).sum()) for graph in (whole, whole, half)]
    assert len(built) == 2 and sums[0] == sums[1] > sums[2]


def fail_with(monkeypatch, *errors):
    errors, sound = list(errors), CUGRAPH.SGGraph

    def build_graph(**options):
        if errors:
            raise errors.pop()
        return sound(**options)

    monkeypatch.setattr(CUGRAPH, "SGGraph", build_graph)
    return errors


def test_an_error_inside_a_library_names_it_and_the_way_round(monkeypatch):
    fail_with(monkeypatch, TypeError("unexpected keyword argument"))
    with pytest.raises(BackendError, match=r"cuGraph failed \(TypeError: unexp.*--backend cupy"):
        run_rapids_steps(make_backend("rapids-stand-in"))


def test_a_step_that_runs_out_of_memory_is_tried_once_more(monkeypatch):
    full = RuntimeError("CUGRAPH_UNKNOWN_ERROR std::bad_alloc: out_of_memory")
    waiting = fail_with(monkeypatch, full)
    run_rapids_steps(make_backend("rapids-stand-in"))
    assert not waiting
    fail_with(monkeypatch, full, full)
    with pytest.raises(BackendError, match="rapids backend ran out of memory"):
        run_rapids_steps(make_backend("rapids-stand-in"))
