"""Random shapes of an item, with arguments of `patches` that give it a patch."""

from hypothesis import strategies as st


@st.composite
def patch_geometries(draw):
    rank = draw(st.integers(1, 3))

    def each(values):
        return tuple(draw(values) for _ in range(rank))

    return each(st.integers(1, 9)), {
        "size": each(st.integers(1, 4)),
        "shift": each(st.integers(1, 4)),
        "margin": each(st.tuples(st.integers(0, 2), st.integers(0, 2))),
        "cover": draw(st.sampled_from([False, True, "pad"])),
        "pad": -1,
    }
