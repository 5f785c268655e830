"""`Workers` on a Dask cluster. Dask is an extra, so it is imported only when one is asked for."""

import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from itertools import cycle, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from gpu_starplast import __version__
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.backend.serialization import Payload, on_host, unpack
from gpu_starplast.errors import BackendError, InputError

# A smaller array costs less to repeat in each task than to keep track of.
SHARED_BYTES = 2**16
# Each share of a search returns a list for every gene, and the caller holds them all.
MOST_SHARES = 64
# Seconds to wait for a first worker: a batch queue may only just have started them.
PATIENCE = 120


@cache
def code_hash() -> str:
    """The version and a digest of the code, since installs from git share one version number."""
    root = Path(__file__).parents[2]
    files = [
        file
        for name in ("cpu_fallback", "gpu_starplast")
        for file in (root / name).rglob("[!.]*.py")
    ]
    code = "".join(sorted(file.read_text("utf-8") for file in files))
    return f"{__version__}+{sha256(code.encode()).hexdigest()[:12]}"


@contextmanager
def connected(client: Any, backend: Backend) -> Iterator["Cluster | None"]:
    """The cluster of a `distributed.Client`, which stays open, or of a scheduler's address."""
    if client is None:
        yield None
        return
    if find_spec("distributed") is None:
        raise BackendError(
            "A cluster needs Dask. Install with: pip install '.[cluster]' (in the project's folder)"
        )
    from distributed import Client
    from distributed.comm import get_address_host_port

    with ExitStack() as opened:
        if isinstance(client, str) and client.strip():
            try:
                # A client that fails on a malformed address hangs the program's exit.
                get_address_host_port(client.strip())
                client = opened.enter_context(Client(client.strip(), set_as_default=False))
            except (OSError, ValueError) as error:
                raise BackendError(
                    f"No Dask scheduler answers at {client} ({error}). Give the address that "
                    "`dask scheduler` prints."
                ) from error
        elif not isinstance(client, Client):
            raise InputError(
                f"A cluster is a Dask client or a scheduler's address, not {client!r}."
            )
        yield Cluster(client, backend)


class Cluster:
    """Runs each task on a worker's own backend, of the same name as the caller's.

    Large arrays are sent once and must not change afterwards. They enter as tasks, not by
    `scatter`: the scheduler can run a task again, so no worker's death loses them.
    """

    def __init__(self, client: Any, backend: Backend) -> None:
        self._client, self._backend = client, backend
        self._sent: dict[int, tuple[weakref.ref, Any]] = {}
        self._sending = threading.Lock()  # the folds and a search may be sent at once
        self._addresses()

    @property
    def workers(self) -> int:
        return min(len(self._addresses()), MOST_SHARES)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        results = dict(self.as_finished(function, items))
        return [results[number] for number in range(len(results))]

    def as_finished(
        self, function: Callable[[Any], Any], items: Iterable[Any]
    ) -> Iterator[tuple[int, Any]]:
        """The number of each item with its result, as soon as that is ready."""
        from distributed import KilledWorker, as_completed

        waiting = {}
        try:
            with self._sending:
                # Forgetting an array that is gone lets the cluster free it, and its id be reused.
                self._sent = {
                    key: each for key, each in self._sent.items() if each[0]() is not None
                }
                for (number, item), address in zip(enumerate(items), cycle(self._addresses())):
                    payload = Payload((function, item), self._backend)
                    waiting[self._submit(payload, address)] = number
            for future in as_completed(list(waiting), loop=self._client.loop):
                number = waiting.pop(future)
                pickled, arrays = future.result()
                future.release()
                yield number, unpack(pickled, arrays, self._backend)
        except KilledWorker as error:
            raise BackendError(
                "One task killed every worker that tried it, most likely for lack of memory. "
                "Start fewer workers or threads, with more memory each."
            ) from error
        except (CancelledError, OSError) as error:
            raise BackendError(
                "The cluster dropped the work. Check that its scheduler is up, and run it again."
            ) from error
        finally:
            for future in waiting:
                future.release()

    def _submit(self, payload: Payload, address: str) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            arguments = self._backend.name, payload.pickled, list(map(self._shared, payload.arrays))
            # Left alone, Dask would run every task on the worker that got the arrays first.
            wish = {"workers": [address], "allow_other_workers": True}
            return self._client.submit(run_task, code_hash(), *arguments, pure=False, **wish)

    def _shared(self, array: Array) -> Any:
        if array.nbytes < SHARED_BYTES:
            return on_host(array, self._backend)
        if id(array) not in self._sent or self._sent[id(array)][0]() is not array:
            future = self._client.submit(np.asarray, on_host(array, self._backend), pure=False)
            self._sent[id(array)] = weakref.ref(array), future
        return self._sent[id(array)][1]

    def _addresses(self) -> list[str]:
        """A worker's address for each of its threads, the workers taking turns."""
        try:
            self._client.wait_for_workers(1, timeout=PATIENCE)
            threads = [[address] * count for address, count in self._client.nthreads().items()]
        except (OSError, RuntimeError) as error:
            raise BackendError(
                f"The cluster offers no worker ({error}). Start some with: dask worker ADDRESS"
            ) from error
        return [
            address for turn in zip_longest(*threads) for address in turn if address
        ] or self._addresses()


def run_task(
    wanted: str, name: str, pickled: bytes, arrays: list[np.ndarray]
) -> tuple[bytes, list[np.ndarray]]:
    """What a worker runs."""
    if wanted != code_hash():
        raise BackendError(
            f"A worker has gpu-starplast {code_hash()} and this machine {wanted}. Install the same "
            "code everywhere, and start the workers again."
        )
    try:
        backend = get_backend(name)
    except BackendError as error:
        raise BackendError(f"On a worker of the cluster, {error}") from error
    with backend.running():
        function, item = unpack(pickled, arrays, backend)
        reply = Payload(function(item), backend)
        return reply.pickled, [on_host(array, backend) for array in reply.arrays]
