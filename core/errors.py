"""Exceptions whose messages are written for the user."""


class StationLensError(Exception):
    """Base of every error that is shown as a message, without a traceback."""


class InputError(StationLensError):
    """The data or a setting cannot be used. The message names the thing and the way out."""


class Cancelled(StationLensError):
    """The user stopped the run."""


class StationLensWarning(UserWarning):
    """In Python, what an algorithm's log would show as a warning, such as rows left out."""
