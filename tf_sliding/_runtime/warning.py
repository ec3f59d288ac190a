"""Gives warnings the place of the user's call."""

import inspect
import warnings


def warn(message: str) -> None:
    """Warns at the innermost line that lies outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("tf_sliding."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
