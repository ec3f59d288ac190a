"""Random views of files, with any strides."""

import tempfile

import numpy as np
from hypothesis import strategies as st


@st.composite
def views(draw, shapes):
    """Draws a function of a folder and a type, which returns a view of a new memmap."""
    shape = draw(shapes)
    axes = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, -1])) for _ in shape]
    seed = draw(st.integers(0, 99))

    def make(folder, dtype):
        stored = [shape[axis] * abs(steps[axis]) for axis in axes]
        high = 2 if np.dtype(dtype) == bool else 100
        values = np.random.default_rng(seed).integers(high, size=stored).astype(dtype)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(b"odd" + values.tobytes())
        whole = np.memmap(file.name, dtype, "r", 3, values.shape)
        return whole.transpose(np.argsort(axes))[tuple(np.s_[::step] for step in steps)]

    return make
