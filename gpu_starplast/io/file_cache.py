"""The files of one load, each read once and ahead of its use."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import Executor, Future
from dataclasses import fields, replace
from pathlib import Path

from gpu_starplast.io.entries import Entry
from gpu_starplast.io.formats.registry import Opened, open_input
from gpu_starplast.io.tables.file import File, reading
from gpu_starplast.io.tables.table import FileOptions


class FileCache:
    """Starts reading every entry's file on the pool's threads."""

    def __init__(self, entries: Iterable[Entry], pool: Executor) -> None:
        files = {_key(entry): entry for entry in entries if isinstance(entry.data, Path)}
        self._opened: dict[tuple, Future[Opened]] = {
            key: pool.submit(open_input, entry.data, "", entry) for key, entry in files.items()
        }
        # Checksums come last, as nothing waits for them until the dataset is whole.
        paths = dict.fromkeys(entry.data for entry in files.values())
        self._digests = {path: pool.submit(_digest, path) for path in paths}

    def open(self, name: str, entry: Entry) -> Opened:
        """An entry's tables and their formats. Each call gets notes and choices of its own."""
        if not isinstance(entry.data, Path):
            return open_input(entry.data, name, entry)
        opened = self._opened[_key(entry)].result()
        return [
            (replace(table, notes=list(table.notes), choices=dict(table.choices)), found)
            for table, found in opened
        ]

    def checksums(self) -> dict[str, str]:
        """Each file's SHA-256 by its name, with its folder's where two share a name."""
        names = [path.name for path in self._digests]
        return {
            path.name
            if names.count(path.name) == 1
            else f"{path.parent.name}/{path.name}": digest.result()
            for path, digest in self._digests.items()
        }


def _key(entry: Entry) -> tuple:
    options = (getattr(entry, key.name) for key in fields(FileOptions))
    return (entry.data, entry.format, entry.gene_columns(), *options)


def _digest(path: Path) -> str:
    with reading(path), File(path).raw() as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
