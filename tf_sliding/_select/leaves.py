"""The leaves of a `select`, before their fields are looked up."""

import dataclasses
from typing import Any

from tf_sliding._select.offsets import Offsets


@dataclasses.dataclass(frozen=True)
class At:
    """What `at` returns."""

    field: Any
    offsets: Offsets
    pad: Any
    pad_side: str = "both"  # Or "before", or "after".
    dtype: Any = None


@dataclasses.dataclass(frozen=True)
class Mask:
    """What `mask` returns."""

    offsets: Offsets


@dataclasses.dataclass(frozen=True)
class Static:
    """What `static` returns."""

    field: Any
