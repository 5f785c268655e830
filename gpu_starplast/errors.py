"""The errors a user can act on. The command line prints them without a traceback."""


class StarplastError(Exception):
    """Something the user can put right; the message gives the cause and the next step."""


class InputError(StarplastError, ValueError):
    """A file, table, name or option that cannot be used as given."""


class BackendError(StarplastError, RuntimeError):
    """A backend that cannot run here, ran out of memory or gave a wrong result."""
