"""Imports the libraries that only some kinds of file need."""

import importlib
from typing import Any


def require(name: str, purpose: str) -> Any:
    """Returns a module of the extra `files`, or says how to install it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {name}. In a clone of tf_sliding, install it with: "
            'pip install ".[files]"'
        ) from error
