"""Which model or layer a user means, and why one that they name cannot be asked."""

from collections.abc import Sequence

from gpu_starplast.errors import InputError
from gpu_starplast.names import find_name
from gpu_starplast.storage.contents import ALL_LAYERS, Contents, choose_layer
from gpu_starplast.storage.report import Report


def find_source(contents: Contents, asked: str, names: Sequence[str]) -> str | None:
    """By its name, or else by its title, which is what `top_evidence` and the plots show."""
    if (name := find_name(asked, names)) is not None:
        return name
    titles = [contents.title(name) for name in names]
    title = find_name(asked, titles)
    return names[titles.index(title)] if title and titles.count(title) == 1 else None


def ranking_key(contents: Contents, report: Report, layer: str | None) -> str:
    """The key of the model that `layer` asks for."""
    if layer is None:
        return ALL_LAYERS
    questions = [name for name in contents.rankings if name != ALL_LAYERS]
    layers = [*contents.evidence.layers, *contents.literature]
    name = find_source(contents, layer, list(dict.fromkeys([*contents.standards, *layers])))
    if name is None or name in questions:
        return choose_layer(name or layer, questions)
    if name in contents.standards:
        notes = [note for note in report.notes if note.startswith(f"{name} is too small")]
        raise InputError(
            notes[0] if notes else f"No model was taught on {name}. Build without --model logistic."
        )
    kind = contents.sources[name].kind
    why = "it has too few edges to test one" if kind == "measured" else f"its kind is {kind}"
    raise InputError(
        f"{name} has no model of its own, as {why}. Choose from {', '.join(questions)}. To rank "
        f"the partners that it records, use neighbours --recorded-in {name}."
    )
