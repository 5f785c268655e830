"""Writing a file so that a failure leaves the earlier one whole."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpu_starplast.errors import InputError


def check_writable(path: str | Path) -> None:
    """Fail now, not after the long work whose result goes to `path`."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a plain file. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A scratch file, with the same suffix, that takes the place of `path` once it is complete."""
    check_writable(path)
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        with _removed_if_terminated(scratch):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def _removed_if_terminated(scratch: Path) -> Iterator[None]:
    """SIGTERM and SIGHUP end Python without running `finally`, so they get a handler meanwhile."""

    def remove_and_end(number: int, _: object) -> None:
        with suppress(OSError):
            scratch.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may set handlers, and a program's own are left in place.
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [each for each in numbers if in_main and signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, remove_and_end)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
