"""Builds and sweeps on real Dask clusters, all on the loopback interface."""

import gc
import os
import signal
import socket
from functools import partial
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from cpu_fallback.backend import NumpyBackend
from gpu_starplast.backend import cluster
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.backend.serialization import Payload, unpack
from gpu_starplast.cli.app import app
from gpu_starplast.evidence.evidence import gather_evidence
from tests.backend.test_parity import DEFAULT, ENDS, assert_same_space, built_on_numpy, load
from tests.support.backends import make_backend

distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
DATA = load("planted")


def start(**options):
    return distributed.Client(threads_per_worker=1, set_as_default=False, **LOOPBACK, **options)


@pytest.fixture(scope="module")
def client():
    with start(n_workers=2, processes=True, silence_logs=50) as started:
        yield started


@pytest.fixture
def tiled(monkeypatch):
    """Several tiles a search, and even these small arrays shared between tasks."""
    monkeypatch.setattr(cluster, "SHARED_BYTES", 2**13)
    backend = NumpyBackend()
    backend.tile = 128
    return backend


@pytest.mark.parametrize(("model", "search"), ENDS)
def test_a_build_is_identical_on_worker_processes(client, tiled, model, search):
    def tasks_run():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before = tasks_run()
    space = gs.build(DATA, model=model, search=search, backend=tiled, client=client)
    assert all(count > before[worker] for worker, count in tasks_run().items())
    assert_same_space(space, built_on_numpy("planted", model, search))


def test_a_large_array_is_sent_once_and_freed_after_use(client, monkeypatch):
    workers, table, sent = cluster.Cluster(client, NumpyBackend()), np.arange(10**6), []
    monkeypatch.setattr(cluster, "on_host", lambda array, _: sent.append(array.size) or array)
    for _ in range(2):
        assert workers.map(partial(getitem, table), [5, 3, 9, 1]) == [5, 3, 9, 1]
    assert sent == [table.size]
    held = set(client.futures)
    del table
    gc.collect()
    workers.map(abs, [])
    client.nthreads()  # the client's loop has now seen the release
    assert held and not held & set(client.futures)


def test_an_error_on_a_worker_reaches_the_caller(client, monkeypatch):
    workers = cluster.Cluster(client, NumpyBackend())
    with pytest.raises(gs.InputError, match="unknown backend"):
        workers.map(get_backend, ["abacus"])
    monkeypatch.setattr(cluster, "code_hash", lambda: "0.0.1")
    with pytest.raises(gs.BackendError, match=r"this machine 0\.0\.1"):
        workers.map(abs, [1])


def test_a_sweep_by_address_is_identical_and_resumes_anywhere(client, tmp_path):
    address, seeds = client.scheduler.address, [1, 2]
    there = gs.sweep(DATA, tmp_path / "there", seeds=seeds, client=address, backend="numpy")
    here = gs.sweep(DATA, tmp_path / "here", seeds=seeds, backend="numpy")
    pd.testing.assert_frame_equal(there.spread(), here.spread(), rtol=0, atol=1e-9)
    assert_same_space(*(gs.load_space(each.builds["file"][1]) for each in (there, here)))
    assert gs.sweep(DATA, tmp_path / "there", seeds=seeds).builds["reused"].all()


def test_a_build_is_identical_when_a_worker_is_killed_midway(client, tiled, tmp_path):
    marker = str(tmp_path / "killed")

    class DieOnce(distributed.WorkerPlugin):
        """The first worker to begin a second task dies in it, with its results and its arrays."""

        begun = 0

        def transition(self, key, start, finish, **_):
            self.begun += finish == "executing" and key.startswith("run_task")
            if self.begun == 2 and not Path(marker).exists():
                Path(marker).touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(DieOnce())
    before = set(client.nthreads())
    space = gs.build(DATA, backend=tiled, client=client)
    assert len(before - set(client.nthreads())) == 1
    assert_same_space(space, built_on_numpy("planted", *DEFAULT))


@pytest.mark.parametrize("name", ["cupy-stand-in", pytest.param("cupy", marks=pytest.mark.gpu)])
def test_device_arrays_travel_by_the_host(name, monkeypatch):
    monkeypatch.setattr(cluster, "get_backend", lambda _: make_backend(name))
    monkeypatch.setattr(cluster, "SHARED_BYTES", 2**13)
    with start(n_workers=1, processes=False) as threads:
        space = gs.build(DATA, backend=make_backend(name), client=threads)
    assert_same_space(space, built_on_numpy("planted", *DEFAULT))


def test_a_payload_holds_no_cache():
    here, there = NumpyBackend(), NumpyBackend()
    evidence = gather_evidence(here, DATA, [])
    bare = Payload(evidence, here)
    assert evidence.cosines.unit_rows.any() and evidence.table.covariance.any()
    sent = Payload(evidence, here)
    assert sent.pickled == bare.pickled and len(sent.arrays) == len(bare.arrays)

    arrived = unpack(sent.pickled, [array.copy() for array in sent.arrays], there)
    assert arrived.backend is there
    assert (arrived.table.ranks == evidence.table.ranks).all()


def test_a_cluster_that_cannot_work_is_an_error(monkeypatch):
    with pytest.raises(gs.InputError, match="Dask client"):
        gs.build(DATA, client="")
    with pytest.raises(gs.BackendError, match="scheme"):
        gs.build(DATA, client="no such://x")
    monkeypatch.setattr(cluster, "PATIENCE", 0.1)
    with start(n_workers=0) as empty, pytest.raises(gs.BackendError, match="no worker"):
        gs.build(DATA, client=empty)
    dask = pytest.importorskip("dask")
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": 0.1}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = CliRunner().invoke(app, ["build", "plasmodium", "--scheduler", address])
    assert "No Dask scheduler answers" in str(result.exception)
