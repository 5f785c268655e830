"""Named, counter-based random streams: integer arithmetic, so every device draws the same."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.fusing import fused

# SplitMix64 (Steele, Lea and Flood, 2014).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = (
    (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)),
    (np.uint64(27), np.uint64(0x94D049BB133111EB)),
)


@fused
def _mixed(xp: Any, counters: Array, key: np.uint64, dropped: np.uint64) -> Array:
    state = counters * _STEP + key
    for shift, multiplier in _MIXERS:
        state = (state ^ (state >> shift)) * multiplier
    # SplitMix64's last step is left out: it changes only the low 33 bits.
    return state >> dropped


@dataclass(frozen=True)
class Stream:
    """Draws depend on the name alone, so a stream gives the same draws each time it is asked.

    >>> Stream(np, "42").named("split").integers(3, 10).shape
    (3,)
    """

    xp: Any
    name: str

    @staticmethod
    def fixed(xp: Any, *parts: object) -> "Stream":
        """A stream that is the same under every seed, for the draws that answers depend on."""
        return Stream(xp, "fixed").named(*parts)

    def named(self, *parts: object) -> "Stream":
        """An independent stream."""
        return Stream(self.xp, "/".join([self.name, *map(repr, parts)]))

    def bits(self, count: int, width: int = 31) -> Array:
        """`count` int64 draws of `width` bits, at most 63."""
        return self.hashes(self.xp.arange(count), width)

    def hashes(self, counters: Array, width: int) -> Array:
        """The draws of `width` bits at these int64 positions."""
        key = np.uint64(int.from_bytes(blake2b(self.name.encode(), digest_size=8).digest()))
        return _mixed(self.xp, counters.view(np.uint64), key, np.uint64(64 - width)).view(np.int64)

    def integers(self, count: int, below: int | Array) -> Array:
        """`count` draws from 0 up to `below`, which is under 2**31 and may differ per draw."""
        return self.bits(count, 32) * below >> 32

    def uniform(self, count: int) -> Array:
        return self.bits(count, 53) * 2.0**-53

    def permutation(self, count: int) -> Array:
        return self.shuffle(self.xp.arange(count)[None, :], count)[0]

    def sample(self, count: int, at_most: int) -> Array:
        """Up to `at_most` distinct positions below `count`, ascending."""
        if count <= at_most:
            return self.xp.arange(count)
        return self.xp.sort(self.permutation(count)[:at_most])

    def shuffle(self, rows: Array, below: int) -> Array:
        """Each row of integers in [0, `below`) shuffled on its own."""
        width = max(below - 1, 1).bit_length()
        keys = self.bits(rows.size, 63 - width).reshape(rows.shape) << width | rows
        return (self.xp.sort(keys, axis=1) & (2**width - 1)).astype(rows.dtype)
