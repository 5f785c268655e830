"""What a cell holds: text, a number or nothing."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# What R, Python, databases and spreadsheets write in an empty cell.
_EMPTY = r"(?i)^(|-+|\.|\?|–|—|n/?a|n\.[ad]\.?|nd|nan|null|none|<na>|#[a-z/0]+[!?]|#n/a)$"  # noqa: RUF001
# What annotation pipelines write for a gene that they could not place.
_NO_CLASS = (
    r"(?i)^(n/a\b.*|(unassigned|unknown|unclassified|unannotated|undetermined|missing|orphan"
    r"|singleton|no[ _-]?(ortho)?group|not[ _-](assigned|available|applicable|determined|found))s?"
    r"( *\(.*\))?)$"
)


def as_text(values: Any) -> pa.Array:
    """Any column or list as one Arrow array of text, which stays dictionary-encoded if it was."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = values if hasattr(values, "__len__") else list(values)
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers among the text
            values = pa.array([None if pd.isna(value) else str(value) for value in values])
    if pa.types.is_dictionary(values.type):
        values = _whole(values)
        return pa.DictionaryArray.from_arrays(
            values.indices, as_text(values.dictionary), safe=False
        )
    return _whole(values.cast(pa.large_string()))


def _whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def distinct(values: Any) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct texts of a column, "" for a missing one, and each row's place among them."""
    coded = as_text(values).dictionary_encode()
    texts, places = coded.dictionary.fill_null(""), coded.indices.cast(pa.int32())
    if places.null_count:
        places = places.fill_null(len(texts))
        texts = pa.concat_arrays([texts, pa.array([""], texts.type)])
    return texts, places.to_numpy()


def tidy(texts: pa.Array) -> pa.Array:
    """Text without stray spaces, and missing where the cell says that it is empty."""
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.match_substring_regex(texts, _EMPTY), None, texts)


def says_no_class(texts: pa.Array) -> NDArray[np.bool_]:
    """Where a label is a word for "none", such as "unassigned"."""
    return flags(pc.match_substring_regex(texts, _NO_CLASS))


def flags(mask: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    """An Arrow mask for NumPy, with missing as false."""
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def is_numeric(kind: pa.DataType) -> bool:
    """Whether a column's type already says that it holds numbers."""
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests)
