"""The CPU's loops give one answer, whether interpreted, compiled or threaded."""

import numpy as np
import pytest
import threadpoolctl
from threadpoolctl import threadpool_limits

from cpu_fallback import loops, threads
from cpu_fallback.backend import NumpyBackend
from cpu_fallback.threads import single_threaded_blas, thread_count
from gpu_starplast.numerics.nearest import nearest_rows
from tests.support.examples import GRAPHS, TABLES, every_pair, upload_graph, upload_pairs


def run_each_loop():
    backend = NumpyBackend()
    backend.tile = 32
    graph = upload_graph(backend, GRAPHS["hubs"])
    pairs = upload_pairs(backend, every_pair(GRAPHS["hubs"])[::9])
    nearest, cosines = nearest_rows(backend, TABLES["heavy ties"], 5)
    block = np.arange(3.0 * graph.genes).reshape(-1, 3)
    found = graph.edge_numbers(pairs), graph.adamic_adar(pairs), graph.sum_partners(block)
    return [result.tolist() for result in (*found, nearest.b, cosines)]


@pytest.mark.parametrize("count", [1, 3])
def test_compiled_loops_agree_with_interpreted_ones(monkeypatch, count):
    with monkeypatch.context() as patch:
        patch.setattr(loops.Loop, "__call__", lambda f, n, _, *a, **__: f.function(0, n, *a))
        expected = run_each_loop()
    monkeypatch.setattr(loops, "INTERPRETED_STEPS", 0)
    monkeypatch.setattr(loops, "THREADED_STEPS", 0)
    with threadpool_limits(count):
        assert run_each_loop() == expected


def test_tasks_share_the_threads_and_hand_them_back():
    with threadpool_limits(4):
        given = threads.thread_count()
        with NumpyBackend().running():
            assert threads.thread_count() == given
            shares = threads.thread_map(lambda _: threads.thread_count(), range(2))
        assert shares == [max(given // 2, 1)] * 2
        assert threads.thread_count() == given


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
