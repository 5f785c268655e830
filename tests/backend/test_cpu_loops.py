"""The CPU's loops give one answer, whether interpreted, compiled or threaded."""

import threading
import time

import numpy as np
import pytest
import threadpoolctl
from threadpoolctl import threadpool_limits

from cpu_fallback import loops, threads
from cpu_fallback.backend import NumpyBackend
from cpu_fallback.threads import single_threaded_blas, thread_count, thread_map
from gpu_starplast.numerics.nearest import Cosines, nearest_rows
from tests.support.examples import GRAPHS, TABLES, every_pair, upload_graph, upload_pairs


def run_each_loop():
    backend = NumpyBackend()
    backend.tile = 32
    graph = upload_graph(backend, GRAPHS["hubs"])
    pairs = upload_pairs(backend, every_pair(GRAPHS["hubs"])[::9])
    nearest = nearest_rows(backend, TABLES["heavy ties"], 5)
    cosines = Cosines(backend, TABLES["heavy ties"]).exact(nearest)
    block = np.arange(3.0 * graph.genes).reshape(-1, 3)
    found = graph.edge_numbers(pairs), graph.adamic_adar(pairs), graph.sum_partners(block)
    return [result.tolist() for result in (*found, nearest.b, cosines)]


@pytest.mark.parametrize("count", [1, 3])
def test_compiled_loops_agree_with_interpreted_ones(monkeypatch, count):
    with monkeypatch.context() as patch:
        patch.setattr(loops.Loop, "__call__", lambda f, n, _, *a, **__: f.function(0, n, *a))
        expected = run_each_loop()
    monkeypatch.setattr(loops, "INTERPRETED_STEPS", 0)
    monkeypatch.setattr(loops, "THREADED_STEPS", 1)
    with threadpool_limits(count):
        assert run_each_loop() == expected


@pytest.mark.parametrize("limit", [1, 2, 4])
def test_nested_maps_keep_order_and_share_the_threads_given(limit):
    running, most = set(), []

    def leaf(number):
        running.add(number)
        most.append(len(running))
        time.sleep(0.001)
        running.remove(number)
        return -number

    def branch(size):
        return thread_map(leaf, range(100 * size, 101 * size))

    with threadpool_limits(limit):
        given = thread_count()
        found = thread_map(branch, [1, 30, 2, 0, 5])
        assert thread_count() == given
    assert found == [[-k for k in range(100 * size, 101 * size)] for size in (1, 30, 2, 0, 5)]
    assert max(most) <= given


@pytest.mark.parametrize("slow", [0, 1])
def test_a_thread_that_is_done_helps_inside_the_last_task(slow):
    """The two inner items meet, which they can only do on two threads."""
    begun, meeting = threading.Barrier(2, timeout=20), threading.Barrier(2, timeout=20)

    def task(number):
        begun.wait()
        if number == slow:
            return sorted(thread_map(lambda _: meeting.wait(), range(2)))

    with threadpool_limits(2):
        if thread_count() < 2:
            pytest.skip("needs two threads")
        assert thread_map(task, range(2))[slow] == [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_any_nest_of_maps_gives_what_plain_loops_give(monkeypatch, seed):
    def tree(mapping, path):
        rng = np.random.default_rng([seed, len(path), *path])
        if len(path) == 4:
            time.sleep(rng.random() * 1e-4)
            return path
        return list(mapping(lambda k: tree(mapping, (*path, k)), range(rng.integers(not path, 6))))

    monkeypatch.setattr(threads._Blas, "threads", lambda _: 6)
    assert tree(thread_map, ()) == tree(map, ())
    assert thread_count() == 6


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_the_first_failure_is_raised_and_no_thread_is_lost(error):
    def fail(number):
        if number >= 3:
            raise error(number)

    with threadpool_limits(3):
        given, alive = thread_count(), threading.active_count()
        with pytest.raises(error, match=r"^3$"):
            thread_map(fail, range(50))
        assert (thread_count(), threading.active_count()) == (given, alive)


def test_overlapping_jobs_give_blas_its_threads_back():
    def blas_threads():
        return [each["num_threads"] for each in threadpoolctl.threadpool_info()]

    with threadpoolctl.threadpool_limits(2):
        before, first, second = blas_threads(), single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert thread_count() == 2
        second.__exit__(None, None, None)
        assert blas_threads() == before
