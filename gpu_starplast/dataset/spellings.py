"""Gene names as papers write them, and the names to offer for one that matches nothing.

Only questions to a space are read this loosely. In a file it could merge two genes unseen.
"""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import as_text, flags, matches
from gpu_starplast.numerics.lazy import lazy

# Spaces, underscores, and the hyphens that come with text copied from a PDF.
SEPARATOR = "[-_ \u2010-\u2015\u2212]"
# What may follow the name that a description ends in: ", putative" or a remark in brackets.
_REMARK = r"(?:, putative| \([^()]* [^()]*\))+$"
_LAST_WORD = r"(?s)^.* \(?([A-Za-z][\w-]{2,})\)?$|^.*$"
# A name has a capital and a digit, or two capitals. Roman numerals and these words are no names.
_NAME_SHAPE = r"[A-Z].*[A-Z\d]"
_NO_NAME = r"^(?:[IVX]+[A-Za-z]?|.*(?:[DR]NA|[AG][DT]P|CoA|ase)s?|.*-[a-z]{3,})$"
# The last word of "suppressor of MEK1" or "subunit of TFIIH" is not the gene's own name.
_RELATION = r"(?i)\b(?:of|with|to|by|for|and|or|in|from|on|as|at|that|like|binds)\b|;|ing \S+$"
# Any organism's initials, as in TgMORC and hTERT.
_ANY_PREFIX = r"^(?:[A-Z][a-z]|[a-z])-?([A-Z].+)$"
_YEAST_PROTEIN = r"^([A-Z][a-z]{2}\d+)p$"
# A prefix counts as that of the ids when this share of a sample of them start with it.
_COMMON_PREFIX, _SAMPLED_IDS = 0.8, 200
_LONGEST_NAME = 100
Numbers = NDArray[np.int32]


def spelling_keys(names: pa.Array) -> pa.Array:
    """In capitals, and with no separator between a letter and a digit.

    Others stay, since KRTAP1-1 is not KRTAP11 and MT-TP is not MTTP.
    """
    keys = pc.replace_substring_regex(pc.utf8_upper(names), f"{SEPARATOR}+", "-")
    keys = pc.replace_substring_regex(keys, r"([A-Z])-(\d)", r"\1\2")
    return pc.replace_substring_regex(keys, r"(\d)-([A-Z])", r"\1\2")


def word_pattern(word: str) -> str:
    """A regular expression for a word, with or without separators between letters and digits."""
    key = spelling_keys(as_text([word]))[0].as_py()
    parts = re.findall(r"\d+|[^\W\d]+|.", key, re.DOTALL)
    escaped = [part if part.isalnum() else f"\\x{{{ord(part[0]):x}}}" for part in parts]
    pattern = ""
    for before, part, text in zip(["", *parts], parts, escaped, strict=False):
        joint = f"{SEPARATOR}?" if before.isalnum() and part.isalnum() else ""
        pattern += SEPARATOR if part == "-" else joint + text
    return pattern


def as_whole_word(pattern: str) -> str:
    return rf"(?:^|[^\pL\d]){pattern}(?:$|[^\pL\d])"


@dataclass(frozen=True, eq=False)
class Spellings:
    """The names of all genes, for reading a name loosely."""

    # Ids, symbols and aliases. Each has its genes' numbers, ascending.
    names: list[tuple[pa.Array, Numbers]]
    symbols: pa.Array  # by gene, like the descriptions
    descriptions: pa.Array
    organism: str

    def readings(self, names: pa.Array) -> list[pa.Array]:
        """The keys to try in turn: as written, then without each affix (missing if it has none)."""
        found = [spelling_keys(names)]
        for pattern in (*self._own_prefixes, _YEAST_PROTEIN):
            bare = pc.replace_substring_regex(names, pattern, r"\1")
            found.append(spelling_keys(pc.if_else(pc.equal(bare, names), None, bare)))
        return found

    @lazy
    def tiers(self) -> list[tuple[pa.Array, Numbers, bool]]:
        """The keys of ids, symbols, aliases and the names that end descriptions, by precedence."""
        every = [*self.names, self._described]
        return [(spelling_keys(names), genes, False) for names, genes in every]

    def suggest(self, name: str, count: int) -> list[tuple[str, int]]:
        """Names to offer, with their genes. A mention in a description beats a likely misprint."""
        name = name.strip()[:_LONGEST_NAME]
        stems = [stem for stem in dict.fromkeys([name, re.sub(_ANY_PREFIX, r"\1", name)]) if stem]
        for search in (self._same_letters, self._mentioning, self._misprinted):
            for stem in stems:
                if found := search(stem, count):
                    return list({gene: (text, gene) for text, gene in found}.values())[:count]
        return []

    def _same_letters(self, name: str, count: int) -> list[tuple[str, int]]:
        letters = [word_pattern(letter) for letter in name if letter.isalnum()]
        pattern = "(?i)^" + r"[^\pL\d]*".join(letters) + "$"
        names, genes = self._every_name
        return [(names[k].as_py(), genes[k]) for k in np.flatnonzero(matches(names, pattern))]

    def _mentioning(self, name: str, count: int) -> list[tuple[str, int]]:
        """The shortest descriptions first, as the name is a larger part of them."""
        pattern = "(?i)" + as_whole_word(word_pattern(name))
        genes = np.flatnonzero(matches(self.descriptions, pattern))
        lengths = pc.utf8_length(self.descriptions.take(genes)).to_numpy()
        return [("", gene) for gene in genes[np.argsort(lengths, kind="stable")][:count]]

    def _misprinted(self, name: str, count: int) -> list[tuple[str, int]]:
        (names, genes), name = self._every_name, name.upper()
        capitals = pc.utf8_upper(names)
        # difflib is slow, so it sees only the names that share the most letters and pairs of them.
        parts = {*name, *(name[k : k + 2] for k in range(len(name) - 1))}
        shared = sum(flags(pc.match_substring(capitals, part)).astype(int) for part in parts)
        unshared = np.abs(pc.utf8_length(names).to_numpy() - len(name)) - shared
        likely = np.sort(np.argsort(unshared, kind="stable")[: 100 * count])[::-1]
        places = dict(zip(capitals.take(likely).to_pylist(), likely.tolist(), strict=True))
        close = [places[each] for each in get_close_matches(name, places, n=count)]
        return [(names[place].as_py(), genes[place]) for place in close]

    @lazy
    def _every_name(self) -> tuple[pa.Array, Numbers]:
        names, genes = zip(*self.names, self._described, strict=True)
        return pa.concat_arrays(names), np.concatenate(genes)

    @lazy
    def _described(self) -> tuple[pa.Array, Numbers]:
        """The name at the end of a description such as "myosin light chain MLC1"."""
        texts = pc.replace_substring_regex(self.descriptions, _REMARK, "")
        words = pc.replace_substring_regex(texts, _LAST_WORD, r"\1", max_replacements=1)
        is_name = matches(words, _NAME_SHAPE) & ~matches(words, _NO_NAME)
        genes = np.flatnonzero(is_name & ~matches(texts, _RELATION)).astype(np.int32)
        # One letter and a number mostly count subunits: Pfs25 is not the ribosomal protein S25.
        # They are a name where they shorten the symbol, as K13 does Kelch13.
        words, symbols = words.take(genes), self.symbols.take(genes)
        shortened = pc.replace_substring_regex(pc.utf8_upper(symbols), r"^(.)\D*", r"\1")
        kept = ~matches(words, r"^[A-Z]\d") | flags(pc.equal(words, shortened))
        return words.filter(kept), genes[kept]

    @lazy
    def _own_prefixes(self) -> list[str]:
        """Patterns for a name after this organism's initials. PfMORC is no Toxoplasma gene."""
        patterns, ids = [], self.names[0][0]
        if species := re.match(r"([A-Z])[a-z]*\.? ([a-z])", self.organism):
            patterns.append(rf"^{species[1]}{species[2]}-?([A-Z].+)$")
        sample = ids.take(np.arange(0, len(ids), len(ids) // _SAMPLED_IDS + 1)).to_pylist()
        for start, count in Counter(each[:2].capitalize() for each in sample).most_common(1):
            if re.fullmatch("[A-Z][a-z]", start) and count >= _COMMON_PREFIX * len(sample):
                # Such organisms' genes are also written in lower case: pfcrt.
                patterns += [rf"^{start}-?([A-Z].+)$", rf"(?i)^{start}-?([a-z].{{2,}})$"]
        return list(dict.fromkeys(patterns))
