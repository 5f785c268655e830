"""Packing a task or its result for another process: arrays apart, and no caches or backends."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend


class Payload(pickle.Pickler):
    """`value`, as `pickled` and the `arrays` that it refers to.

    `contents` lists its arrays and dataclasses in the order that `unpack` gives them. A reply
    names those as `theirs`: they are not sent back, and the sender finds its own objects again.
    """

    def __init__(self, value: Any, backend: Backend, theirs: Sequence[Any] = ()) -> None:
        stream = io.BytesIO()
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._backend = backend
        self._tokens = {id(held): ("yours", place) for place, held in enumerate(theirs)}
        self._records: list[Any] = []
        self.arrays: list[Array] = []
        # The records are all found by the time that `value` is written.
        self.dump((value, self._records))
        self.pickled, self.contents = stream.getvalue(), [*self.arrays, *self._records]

    def persistent_id(self, held: Any) -> tuple[str, int] | None:
        backend = self._backend
        if type(held) is type(backend) or held is backend.xp:
            return ("xp" if held is backend.xp else "backend"), 0
        if isinstance(held, (np.ndarray, backend.xp.ndarray)) and id(held) not in self._tokens:
            where = "host" if isinstance(held, np.ndarray) else "device"
            self._tokens[id(held)] = where, len(self.arrays)
            self.arrays.append(held)
        return self._tokens.get(id(held))

    def reducer_override(self, held: Any) -> Any:
        """A dataclass travels as the fields that it is made from, which leaves caches behind."""
        if not is_dataclass(held) or isinstance(held, type):
            return NotImplemented
        self._records.append(held)
        return _remade, (
            type(held),
            {f.name: getattr(held, f.name) for f in fields(held) if f.init},
        )


def unpack(
    pickled: bytes, arrays: Sequence[np.ndarray], backend: Backend, mine: Sequence[Any] = ()
) -> tuple[Any, list[Any]]:
    """A payload's value on this backend, and its contents. `mine` is what a reply refers to."""
    unpacker = _Unpacker(pickled, arrays, backend, mine)
    value, records = unpacker.load()
    return value, [*unpacker.arrays, *records]


class _Unpacker(pickle.Unpickler):
    def __init__(
        self, pickled: bytes, arrays: Sequence[np.ndarray], backend: Backend, mine: Sequence[Any]
    ) -> None:
        super().__init__(io.BytesIO(pickled))
        self.arrays, self._backend, self._mine = list(arrays), backend, mine

    def persistent_load(self, token: tuple[str, int]) -> Any:
        kind, place = token
        if kind == "device":
            self.arrays[place] = self._backend.xp.asarray(self.arrays[place])
        if kind in ("host", "device"):
            return self.arrays[place]
        if kind == "yours":
            return self._mine[place]
        return self._backend.xp if kind == "xp" else self._backend


def on_host(array: Array, backend: Backend) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else backend.to_host(array)


def _remade(kind: type, values: dict[str, Any]) -> Any:
    return kind(**values)
