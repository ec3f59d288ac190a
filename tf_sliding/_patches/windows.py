"""`patches` and `Patches`: windows over several axes."""

import dataclasses
from typing import Any, Literal

import humanfriendly
import numpy as np
import numpy.typing as npt

from tf_sliding._indexed.orders import MOST, Order
from tf_sliding._indexed.windows import IndexedWindows
from tf_sliding._patches import labelled, stitching
from tf_sliding._patches.grid import Sliding
from tf_sliding._patches.source import PatchSource, prepare
from tf_sliding._runtime import tf_private, validate


@tf_private.not_converted
def patches(
    items: Any,
    size: Any,
    *,
    shift: Any = 1,
    cover: bool | Literal["pad"] = False,
    margin: Any = 0,
    pad: Any = None,
    dtype: Any = None,
    memory: int | str = "2GiB",
    name: str | None = None,
) -> "Patches":
    """Slides a window over several axes of images, volumes or grids.

    Patches come item by item, in row-major order of their corners. None wraps around an
    edge or joins two items.

    >>> image = np.arange(15).reshape(3, 5)
    >>> tiles = tfs.patches(image, (2, 3), shift=2, cover=True)
    >>> for tile in tiles.as_numpy_iterator():
    ...     print(tile.tolist())
    [[0, 1, 2], [5, 6, 7]]
    [[2, 3, 4], [7, 8, 9]]
    [[5, 6, 7], [10, 11, 12]]
    [[7, 8, 9], [12, 13, 14]]

    Args:
      items: One item, or a list of them. An item is a NumPy array or a `DataArray`,
        which is copied once; a `np.memmap` with any strides or the path of an `.npy` or
        WAV file, which are mapped; a *lazy array*, which is any other object with
        `shape`, `dtype` and slicing; or a dict of those, or an xarray `Dataset`. Values
        are numbers or booleans, and masked floats become NaN. Items may differ in
        extent on the axes that have a size, and agree in all else. The fields of an
        item agree on those axes, or have length 1 and are constant along them. A field
        with no axes comes whole with each patch.
      size: An entry for each leading axis. `None` takes an axis whole, as are all
        further axes. For xarray it may be a dict by dimension, as may `shift` and
        `margin`. A patch then has the axes of that dict first.
      shift: The distance between corners: one integer, or one for each axis that has a
        size.
      cover: What to do if `shift` passes over the end of an axis. `True` adds the last
        possible corner. `"pad"` keeps the grid, and goes on up to the first patch that
        reaches the end. That needs `pad`.
      margin: The context to read around each patch, which needs `pad`: one integer, or
        for each axis that has a size an integer or `(before, after)`. A patch is longer
        by its margins. Corners and centres refer to its inner part.
      pad: What fills a patch outside the item: a number, `"edge"` or `"reflect"`, as in
        `np.pad`, or a dict with one for every field. With `None`, an item that is
        smaller than a patch has none, and one warning counts those items.
      dtype: The type to convert to, as in `at`: one type, or a dict by field. A field
        that is not named keeps its type.
      memory: Bytes, or text such as `"8GiB"`. Lazy arrays that fit into it once decoded
        are read at once. Otherwise each iterator reads them in blocks, which take no
        more than this. Shuffles then mix the blocks that are held, `part` gives
        neighbouring patches, and `every`, checkpoints, SavedModels and the tf.data
        service are refused.
      name: A name for the tf.data operation.

    Returns:
      A `Patches`.

    Raises:
      ValueError: If a dimension with a size has times in unequal steps, or `memory`
        cannot hold the patches of one chunk.
    """
    sliding = Sliding(size, shift, cover, margin, labelled.dims(items))
    source = prepare(items, sliding, pad, dtype, _bytes_of(memory))
    return Patches(source, Order(), name)


def _bytes_of(memory: Any) -> int:
    try:
        size = humanfriendly.parse_size(memory) if isinstance(memory, str) else memory
    except humanfriendly.InvalidSize:
        raise ValueError(
            f"`memory` is {memory!r}, which is no size. Pass a number of bytes, or "
            "text such as memory='8GiB'."
        ) from None
    return validate.positive(size, "memory")


class Patches(IndexedWindows[PatchSource]):
    """The dataset that `patches` returns, with more methods.

    `part`, `shuffled`, `endless` and `numpy_batches` are those of `TableWindows`, and
    so is the rule that ordering comes last.

    A patch's *centre* is `corner + size // 2`, or the last element of an axis if that
    comes first. Flags and weights have the shape of the axes that have a size, or are
    `DataArray`s. They come as a list if the items did.
    """

    @tf_private.not_converted
    def where(
        self,
        *,
        centers: Any = None,
        any: Any = None,
        all: Any = None,
        share: float | None = None,
    ) -> "Patches":
        """Keeps the patches that pass all given flags, one boolean for each element.

        `any` and `all` are broadcast as in NumPy. They count the elements of the item
        that a patch reads, with its margins and without padding.

        Args:
          centers: Keeps a patch whose centre is flagged.
          any: Keeps a patch that holds a flagged element.
          all: Keeps a patch that holds only flagged elements.
          share: With `any`, the least share of a patch's elements that are flagged.
        """
        source = self._unordered("where")
        tests = {"centers": centers, "any": any, "all": all}
        tests = {role: flags for role, flags in tests.items() if flags is not None}
        choice = source.choice.where(tests, share)
        return self._of(dataclasses.replace(source, choice=choice))

    @tf_private.not_converted
    def sample(
        self,
        n: int,
        *,
        per_item: Any = False,
        weights: Any = None,
        seed: int | None = None,
        epoch: int | None = None,
    ) -> "Patches":
        """Makes `n` independent draws in each epoch, with replacement.

        Args:
          n: The number of draws in an epoch.
          per_item: Whether to first draw, equally, an item that has a patch to draw.
            Otherwise large items come more often. A list draws the items by its
            weights.
          weights: One number for each element, finite and not negative. It goes to the
            patch whose centre is nearest on each axis, or to the earlier in a tie. A
            patch has the largest that it is given, and is never drawn with 0. With
            `per_item`, they apply within the item.
          seed: As for `shuffled`.
          epoch: As for `shuffled`.
        """
        source = self._unordered("sample")
        n = validate.bounded(n, "n", 1, MOST)
        choice, inputs = source.choice.to_draw(per_item, weights)
        if weights is not None:
            source = dataclasses.replace(source, choice=choice)
        return self._of(source, self._order.sampled(n, seed, epoch, inputs))

    @tf_private.not_converted
    def positions(self) -> npt.NDArray[np.int64]:
        """Says where each patch lies.

        Returns:
          An int64 array with a line for each patch: the number of its item, and its
          corner on each axis that has a size.
        """
        choice = self._unordered("positions").choice
        return choice.grid.positions(choice.numbers_at(np.arange(len(choice.numbers))))

    @tf_private.not_converted
    def stitch(
        self,
        outputs: Any,
        *,
        reduce: str | None = None,
        weights: Any = None,
        fill: Any = None,
        out: Any = None,
        scale: Any = 1,
    ) -> Any:
        """Puts a model's outputs for the patches back into arrays like the items.

        It follows `TableWindows.stitch`. Outputs over margins and padding are dropped.

        >>> tiles.stitch(np.ones(4, int), reduce="sum").tolist()
        [[1, 1, 2, 1, 1], [2, 2, 4, 2, 2], [1, 1, 2, 1, 1]]

        Args:
          outputs: One array for all patches, or an iterable of batches. An output has
            the axes with a size where the patch has them, and any length on the others.
            It spans the inner part or the whole patch, or has length 1 on all axes that
            have a size. A vector of outputs gives a result that has only those axes.
          reduce: As for tables. `"nearest"` takes the patch whose middle is nearest.
          weights: For `"mean"` and `"sum"`: an array of the inner part's sizes times
            `scale`, or `"hann"` or `"gaussian"`, which are multiplied over the axes.
          fill: As for tables, with an axis in place of a run.
          out: As for tables, or a Zarr or h5py array. It is a list if the items were.
          scale: The outputs' lengths over the patch's, such as `4` or `1 / 8`: one
            number, or one for each axis that has a size. The result's lengths are the
            item's times `scale`, rounded up.

        Returns:
          An array, or a list with one for each item if the items were a list.

        Raises:
          ValueError: If a size, a dropped margin or a corner times `scale` is no whole
            number.
        """
        source = self._unordered("stitch")
        return stitching.stitch(source, outputs, reduce, weights, fill, out, scale)
