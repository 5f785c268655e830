"""Finding the layer, column or option that a user means, whatever its letter case."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

# Names offered in a message when none is close.
LISTED = 12
Fold = Callable[[str], str]  # makes equal the spellings that mean one name


def matching_names(asked: str, known: Iterable[str], fold: Fold = str.casefold) -> list[str]:
    """Every known name that `asked` spells, ignoring letter case and surrounding spaces."""
    wanted = fold(asked.strip())
    return [name for name in dict.fromkeys(known) if fold(name) == wanted]


def find_name(asked: str, known: Iterable[str], fold: Fold = str.casefold) -> str | None:
    """The one name that `asked` spells. Letter case matters only where it tells two apart."""
    known = list(known)
    matches = [asked] if asked in known else matching_names(asked, known, fold)
    return matches[0] if len(matches) == 1 else None


def suggest(asked: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a misspelt one, or lists the first few."""
    names = {name.lower(): name for name in known}
    if near := get_close_matches(asked.lower(), names, n=1):
        return f"Did you mean {names[near[0]]!r}?"
    listed = ", ".join(list(names.values())[:LISTED]) + (", ..." if len(names) > LISTED else "")
    return f"Choose from: {listed}." if names else "There is none to choose from."
