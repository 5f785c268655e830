"""The genes of a dataset, and finding them by name."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Genes:
    """Genes numbered by sorted id. The two frames are all that a saved space keeps of them."""

    table: pd.DataFrame  # id, symbol, description ("" where none), group (int32 code from 0)
    aliases: pd.DataFrame  # alias, gene (int32 gene number)

    def __len__(self) -> int:
        return len(self.table)

    def find(self, name: str) -> int:
        """The number of the gene with this id, symbol or alias, in any letter case."""
        return int(self.find_all([name])[0])

    def find_all(self, names: Iterable[str]) -> NDArray[np.int32]:
        """Like `find` for millions of names; the first unknown or ambiguous one is an error."""
        raise NotImplementedError
