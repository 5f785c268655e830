"""Columns as text: stray spaces, empty cells and words for "none"."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# What R, Python, databases and spreadsheets write in an empty cell.
EMPTY = "(?i)^(|-+|[.?\u2013\u2014]|n/?a|n[.][ads][.]?|nd|nan|null|none|<na>|#[a-z/0]+[!?]|#n/a)$"
# What annotation pipelines write for a gene that they could not place.
_NO_CLASS = (
    r"(?i)^(n/a\b.*|(unassigned|unknown|unclassified|unannotated|undetermined|missing|orphan"
    r"|singleton|no[ _-]?(ortho)?group|not[ _-](assigned|available|applicable|determined|found))s?"
    r"( *\(.*\))?)$"
)
_LOWER_CASE_SHARE = 0.05  # Far more of the fly's symbols than this are plain lower case.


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
    """The distinct texts of a column, "" for a missing one, and each row's index into them."""
    coded = as_text(values).dictionary_encode()
    texts, places = coded.dictionary.fill_null(""), coded.indices.cast(pa.int32())
    if places.null_count:
        places = places.fill_null(len(texts))
        texts = pa.concat_arrays([texts, pa.array([""], texts.type)])
    return texts, places.to_numpy()


def plain(texts: pa.Array) -> pa.Array:
    """Text without stray spaces or quotes, in one Unicode form."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        # Arrow's own utf8_normalize composes accents only from release 26.
        normal = [each and unicodedata.normalize("NFKC", each) for each in texts.to_pylist()]
        texts = pa.array(normal, texts.type)
    texts = pc.utf8_trim(texts, " \t\r\n\0\ufeff\u200b")
    if pc.any(pc.starts_with(texts, '"')).as_py():
        texts = pc.replace_substring_regex(texts, '^"([^"]*)"$', r"\1")
    return texts


def tidy(texts: pa.Array) -> pa.Array:
    """Plain text, missing where the cell says that it is empty."""
    texts = plain(texts.cast(pa.large_string()))
    return without(texts, matches(texts, EMPTY))


def tidy_names(texts: pa.Array) -> pa.Array:
    """Like `tidy` for gene names. Among lower-case symbols, `na`, `nan` and `nd` are fly genes."""
    texts = plain(texts.cast(pa.large_string()))
    empty = matches(texts, EMPTY)
    if empty.any() and (fly_genes := matches(texts, "^(na|nan|nd)$")).any():
        others = ~empty & flags(texts.is_valid())
        if (others & matches(texts, r"^[a-z]+\d*$")).sum() > _LOWER_CASE_SHARE * others.sum():
            empty &= ~fly_genes
    return without(texts, empty)


def as_classes(values: Any) -> tuple[pa.Array, int]:
    """A column of labels, and how many of its cells were a word for "none" and are now missing.

    Spellings that differ only in letter case become the commonest of them.
    """
    texts, places = distinct(values)
    texts = plain(texts)
    counts = np.bincount(places, minlength=len(texts))
    none = matches(texts, f"{EMPTY}|{_NO_CLASS}")
    worded = int(counts[none & flags(pc.not_equal(texts, ""))].sum())
    return without(one_spelling(texts, counts), none).take(places), worded


def one_spelling(texts: pa.Array, counts: NDArray[np.int64]) -> pa.Array:
    """Each text in the commonest letter case that it has here; capitals win a tie."""
    folded, classes = distinct(pc.utf8_upper(texts))
    if len(folded) == len(texts):
        return texts
    same = distinct(texts)[1]
    ranked = pa.table({"count": -np.bincount(same, counts)[same], "text": texts})
    order = pc.sort_indices(ranked, [("count", "ascending"), ("text", "ascending")]).to_numpy()
    return texts.take(order[np.unique(classes[order], return_index=True)[1]][classes])


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Where a regular expression is found."""
    return flags(pc.match_substring_regex(texts, pattern))


def without(texts: pa.Array, unwanted: NDArray[np.bool_]) -> pa.Array:
    """The texts, missing where unwanted."""
    return pc.if_else(unwanted, None, texts) if unwanted.any() else texts


def flags(mask: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    """An Arrow mask for NumPy, with missing as false."""
    return mask.fill_null(False).to_numpy(zero_copy_only=False)
