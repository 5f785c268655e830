"""Searching the genes' names and descriptions."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.cells import matches
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.dataset.spellings import as_whole_word, word_pattern
from gpu_starplast.errors import InputError

# How a gene matches, from worst to best. The first is no match.
MATCHES = ("", "part of a word", "start of a word", "words", "phrase", "name")
PART, START, WORDS, PHRASE, NAME = range(1, len(MATCHES))
# A shorter word, such as "ER" or the "1" of "chain 1", would be found inside most texts.
SHORTEST_START, SHORTEST_PART = 3, 4
MAX_CHARACTERS = 500


def find_genes(genes: Genes, words: Iterable[str | Iterable[str]]) -> pd.DataFrame:
    """See `Space.find`."""
    asked = " ".join(each if isinstance(each, str) else " ".join(each) for each in words)
    terms = [term for word in asked.split() if (term := word.strip(",;:\"'()*"))]
    if not terms or len(asked) > MAX_CHARACTERS:
        raise InputError(
            f"Give a name or some words to search for, up to {MAX_CHARACTERS} characters in all."
        )
    grades = np.min([_grades(genes, term) for term in terms], axis=0)
    descriptions = genes.spellings.descriptions
    if len(terms) > 1:
        phrase = as_whole_word(r"[^\pL\d]*".join(map(word_pattern, terms)))
        grades[(grades > 0) & matches(descriptions, f"(?i){phrase}")] = PHRASE
    grades[genes.candidates(" ".join(terms))] = NAME
    if len(terms) > 1 and not grades.any():
        # No gene is called both GRA17 and GRA23, so that search asks for each.
        named = [genes.candidates(term) for term in terms]
        if all(map(len, named)):
            grades[np.concatenate(named)] = NAME
    found = np.flatnonzero(grades)
    lengths = pc.utf8_length(descriptions.take(found)).to_numpy()
    found = found[np.lexsort((lengths, -grades[found]))]
    table = genes.table.iloc[found].reset_index(drop=True)
    return pd.DataFrame(
        {
            "gene": table["id"],
            "symbol": table["symbol"],
            "product": table["description"],
            "match": pd.Series(np.array(MATCHES)[grades[found]], dtype=str),
        }
    )


def _grades(genes: Genes, word: str) -> Array:
    """How well each gene matches one word, as a place in `MATCHES`."""
    is_plural = len(word) > SHORTEST_PART and word.isalpha() and word.endswith("s")
    pattern = word_pattern(word[:-1]) + "s?" if is_plural else word_pattern(word)
    patterns = {WORDS: as_whole_word(pattern)}
    if len(word) >= SHORTEST_START:
        patterns[START] = rf"(?:^|[^\pL\d]){pattern}"
    if len(word) >= SHORTEST_PART:
        patterns[PART] = pattern
    grades, spellings = np.zeros(len(genes), dtype=np.int8), genes.spellings
    everyone = np.arange(len(genes), dtype=np.int32)
    for texts, owners in [*spellings.names, (spellings.descriptions, everyone)]:
        some = np.flatnonzero(matches(texts, f"(?i){pattern}"))
        for grade, wanted in patterns.items():
            np.maximum.at(grades, owners[some[matches(texts.take(some), f"(?i){wanted}")]], grade)
    return grades
