"""One integrated, calibrated neighbour space over gene networks and measurements."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `--help` and the queries pay only for what they need.
_HOMES = {
    "BackendError": "errors",
    "InputError": "errors",
    "StarplastError": "errors",
    "Dataset": "inputs.dataset",
    "load_dataset": "inputs.loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
