"""Random items, and their patches as NumPy's `sliding_window_view` gives them."""

import dataclasses
import itertools
import warnings

import numpy as np
import tensorflow as tf
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import tf_sliding as tfs
from support import arrays

BFLOAT16 = tf.bfloat16.as_numpy_dtype
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", BFLOAT16, "float32", "float64"]
TYPES = ["bool", *INTEGERS, *FLOATS, "complex64", "complex128"]


@dataclasses.dataclass
class Case:
    items: list  # Each is a dict of arrays.
    size: tuple
    shifts: list
    cover: bool
    pad: object
    dtypes: dict
    is_list: bool

    @property
    def axes(self):
        return [axis for axis, n in enumerate(self.size) if n]

    def as_given(self, each):
        return list(each) if self.is_list else each[0]

    def extents(self, item):
        return tuple(np.take(self.items[item]["b"].shape, self.axes))

    def dataset(self):
        is_dict = len(self.items[0]) > 1
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return tfs.patches(
                self.as_given([x if is_dict else x["b"] for x in self.items]),
                self.size,
                shift=self.shifts,
                cover=self.cover,
                pad=self.pad,
                dtype=self.dtypes if is_dict else self.dtypes.get("b"),
            )

    def view(self, array):
        """Returns every window of an array, by its corner."""
        ends = [(0, max(0, (n or 0) - have)) for have, n in self._with_sizes(array)]
        padded = np.pad(array, ends, constant_values=self.pad or 0)
        view = sliding_window_view(
            padded, [n or have for have, n in self._with_sizes(array)]
        )
        return view[tuple(slice(None) if n else 0 for _, n in self._with_sizes(array))]

    def _with_sizes(self, array):
        return list(itertools.zip_longest(array.shape, self.size))

    def positions(self):
        found = []
        for index, item in enumerate(self.items):
            if (
                self.pad is None
                and (np.less(self.extents(index), [n for n in self.size if n])).any()
            ):
                continue
            corners = [
                sorted({*range(0, count, shift), *[count - 1] * self.cover})
                for count, shift in zip(
                    self.view(item["b"]).shape, self.shifts, strict=False
                )
            ]
            found += itertools.product([index], *corners)
        return found

    def patches(self, positions, field):
        views = [
            self.view(item[field].astype(self.dtypes.get(field, item[field].dtype)))
            for item in self.items
        ]
        return [views[item][tuple(corner)] for item, *corner in positions]


@st.composite
def cases(draw, folder, most_fields=2):
    size = draw(
        st.lists(st.none() | st.integers(1, 4), min_size=1, max_size=4).filter(any)
    )
    cover, pad = draw(st.booleans()), draw(st.sampled_from([None, None, 0, 1]))
    names = ["b", "a"][: draw(st.integers(1, most_fields))]
    stored = {name: draw(st.sampled_from(TYPES)) for name in names}
    others = {
        name: draw(
            st.lists(st.integers(1, 3), min_size=len(size), max_size=len(size) + 1)
        )
        for name in names
    }
    dtypes = {
        name: draw(st.sampled_from(FLOATS if kind in FLOATS else FLOATS + INTEGERS))
        for name, kind in stored.items()
        if "complex" not in str(kind) and draw(st.booleans())
    }
    items = []
    for _ in range(draw(st.integers(1, 3))):
        extents = [
            n and draw(st.integers(n if cover and pad is None else 1, n + 4))
            for n in size
        ]
        items.append({})
        for name in names:
            shape = [e or n for e, n in itertools.zip_longest(extents, others[name])]
            array = draw(arrays.views(st.just(shape)))(folder, stored[name])
            items[-1][name] = (
                array if draw(st.booleans()) else np.array(array, order="K")
            )
    shifts = [draw(st.integers(1, 5)) for n in size if n]
    is_list = len(items) > 1 or draw(st.booleans())
    return Case(items, tuple(size), shifts, cover, pad, dtypes, is_list)
