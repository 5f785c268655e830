"""Packing a task or its result for another process: arrays apart, and no caches or backends."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend


class Payload(pickle.Pickler):
    """`value`, as `pickled` and the `arrays` that it refers to."""

    def __init__(self, value: Any, backend: Backend) -> None:
        stream = io.BytesIO()
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._backend = backend
        self._tokens: dict[int, tuple[str, int]] = {}
        self.arrays: list[Array] = []
        self.dump(value)
        self.pickled = stream.getvalue()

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
        values = {field.name: getattr(held, field.name) for field in fields(held) if field.init}
        return _remade, (type(held), values)


def unpack(pickled: bytes, arrays: Sequence[np.ndarray], backend: Backend) -> Any:
    """A payload's value on this backend."""
    return _Unpacker(pickled, arrays, backend).load()


class _Unpacker(pickle.Unpickler):
    def __init__(self, pickled: bytes, arrays: Sequence[np.ndarray], backend: Backend) -> None:
        super().__init__(io.BytesIO(pickled))
        self._arrays, self._backend = list(arrays), backend

    def persistent_load(self, token: tuple[str, int]) -> Any:
        kind, number = token
        if kind == "device":
            self._arrays[number] = self._backend.xp.asarray(self._arrays[number])
        if kind in ("host", "device"):
            return self._arrays[number]
        return self._backend.xp if kind == "xp" else self._backend


def on_host(array: Array, backend: Backend) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else backend.to_host(array)


def _remade(kind: type, values: dict[str, Any]) -> Any:
    return kind(**values)
