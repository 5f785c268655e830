"""Dataclasses whose large fields stay on disk until they are first used."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from threading import RLock
from typing import Any, TypeVar

Held = TypeVar("Held")


@dataclass(frozen=True, eq=False)
class Deferred:
    """A field that is loaded once. The value then stands in the instance, in front of this."""

    name: str
    load: Callable[[], Any]
    # Without it, every thread of a query would read its own copy.
    lock: RLock = field(default_factory=RLock)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        with self.lock:
            if self.name not in vars(instance):
                vars(instance)[self.name] = self.load()
        return vars(instance)[self.name]


def deferred(kind: type[Held], **loaders: Callable[[], Any]) -> Held:
    """An instance of a dataclass, given a function for each of its fields."""
    members: dict[str, Any] = {name: Deferred(name, load) for name, load in loaders.items()}
    members["__reduce__"] = lambda self: (kind, tuple(getattr(self, f.name) for f in fields(self)))
    return object.__new__(type(kind.__name__, (kind,), members))


def at_once(kind: type[Held], **loaders: Callable[[], Any]) -> Held:
    """The same, with every field loaded now."""
    return kind(**{name: load() for name, load in loaders.items()})
