"""Fast, exact sliding windows for `tf.data`.

A *row* is one input element, and a *run* is an unbroken sequence of rows. A
*window* is a set of *offsets*, read from an *anchor* row inside one run.
"""

from tf_sliding import sliding
from tf_sliding._data.conversion.convert_to_arrow import convert_to_arrow
from tf_sliding._patches.windows import Patches, patches
from tf_sliding._runtime.loader import load
from tf_sliding._select.at import at, mask, static
from tf_sliding._stream.windows import windows
from tf_sliding._table.from_files import from_files
from tf_sliding._table.from_table import from_table
from tf_sliding._table.windows import TableWindows
from tf_sliding.sliding import sliding_window_batch

__version__ = "0.2.0"

__all__ = [
    "Patches",
    "TableWindows",
    "at",
    "convert_to_arrow",
    "from_files",
    "from_table",
    "load",
    "mask",
    "patches",
    "sliding",
    "sliding_window_batch",
    "static",
    "windows",
]
