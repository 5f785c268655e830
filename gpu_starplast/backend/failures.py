"""Telling a GPU backend's failures from other errors, and describing them for a report."""

import traceback
from pathlib import Path

from gpu_starplast.errors import BackendError, StarplastError

PACKAGE = Path(__file__).parents[1]
# A compiler's error can run to pages, and a note is one line.
LONGEST_SUMMARY = 300


class DeviceError(BackendError):
    """A GPU library that failed or gave a wrong result. The arguments are cause and next step."""

    def __str__(self) -> str:
        return ". ".join(self.args)


def is_backend_failure(error: Exception) -> bool:
    """Whether another backend could get past this error. None gets past bad input."""
    if isinstance(error, DeviceError) or not isinstance(error, StarplastError):
        return True
    # A lack of device memory, or a worker's failure. A lost cluster has a cause of another type.
    caused_on_device = isinstance(error.__cause__, MemoryError | RuntimeError)
    return isinstance(error, BackendError) and caused_on_device


def summarise_failure(error: BaseException) -> str:
    """One line on what went wrong and where in our code, without advice."""
    if isinstance(error, DeviceError):
        text = error.args[0]
    elif isinstance(error, BackendError) and error.__cause__:
        return summarise_failure(error.__cause__)
    else:
        text = f"{type(error).__name__}: {error}"
    text = " ".join(without_home(text).split())
    if len(text) > LONGEST_SUMMARY:
        text = f"{text[:LONGEST_SUMMARY]}..."
    places = [
        f"{Path(frame.filename).relative_to(PACKAGE).as_posix()}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(PACKAGE)
    ]
    return f"{text}, at {places[-1]}" if places else text


def without_home(text: str) -> str:
    """Spaces and reports are passed on, and the home folder holds the user's name."""
    try:
        home = Path.home()
    except RuntimeError:  # A container's user may have none.
        return text
    return text.replace(str(home), "~") if home.name else text
