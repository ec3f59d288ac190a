"""Writes reference.md from the docstrings. Run it after changing one."""

import inspect
import operator
import pathlib
import re

import tf_sliding as tfs

PAGE = pathlib.Path(__file__).with_name("reference.md")
NAMES = """
    sliding_window_batch windows at mask static from_table from_files convert_to_arrow
    TableWindows TableWindows.where TableWindows.last TableWindows.part
    TableWindows.shuffled TableWindows.sample TableWindows.endless TableWindows.lanes
    TableWindows.numpy_batches TableWindows.positions TableWindows.stitch
    patches Patches Patches.where Patches.sample Patches.positions Patches.stitch load
"""
HEADER = """\
# Reference

<!-- Written by docs/build_reference.py from the docstrings. -->

```pycon
>>> import numpy as np
>>> import tensorflow as tf
>>> import tf_sliding as tfs
```

The module `tf_sliding.sliding` also holds `sliding_window_batch`, for programs written
for `tf.contrib`. `tf_sliding.__version__` is the package's version.
"""


def render() -> str:
    """Returns the page."""
    return "\n".join([HEADER, *map(_section, NAMES.split())])


def _section(name: str) -> str:
    function = operator.attrgetter(name)(tfs)
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature(
        [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    )
    blocks = [f"## `{name}`"]
    # Only the functions make instances of the classes.
    if not inspect.isclass(function):
        blocks.append(f"`{function.__name__}{bare}`")
    for block in inspect.getdoc(function).split("\n\n"):
        title, _, body = block.partition("\n")
        if block.startswith(">>>"):
            blocks.append(f"```pycon\n{block}\n```")
        elif title == "Returns:":
            blocks.append(f"**Returns:** {' '.join(body.split())}")
        elif title in ("Args:", "Raises:"):
            entries = re.findall(r"^  (\S+): (.*(?:\n    .*)*)", body, re.MULTILINE)
            items = (f"- `{name}`: {' '.join(text.split())}" for name, text in entries)
            blocks += [f"**{title}**", "\n".join(items)]
        else:
            blocks.append(block)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
