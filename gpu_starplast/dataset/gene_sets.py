"""Curated gene sets: complexes, pathways or known pairs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class GeneSets:
    """Set `s` is called `names[s]` and has the genes `members[offsets[s]:offsets[s + 1]]`.

    Sets are sorted by name. Each has two genes or more, ascending. A known pair is a set of two.
    """

    name: str
    names: list[str]
    offsets: NDArray[np.int64]
    members: NDArray[np.int32]
    title: str = ""
    source: str = ""  # whom to credit, and any limit that a reader must know

    def __len__(self) -> int:
        return len(self.names)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def genes_of(self, number: int) -> NDArray[np.int32]:
        return self.members[self.offsets[number] : self.offsets[number + 1]]
