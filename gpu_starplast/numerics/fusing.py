"""Elementwise array code as one GPU kernel: on small arrays, the launches are the whole cost."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` takes `xp`, then arrays and scalars, and works on each element apart."""

    @cache
    def compiled(xp: Any) -> Callable[..., Any]:
        plain = partial(function, xp)
        return xp.fuse(kernel_name=function.__name__)(plain) if hasattr(xp, "fuse") else plain

    return lambda xp, *arguments: compiled(xp)(*arguments)
