"""`static`, and the fields of chunks that nothing names."""

import itertools

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model
from support.elements import Dataset, in_chunks, outcomes, plain, read, stock_batch
from tf_sliding import at, static


def clip(index):
    return {
        "frames": tf.range(index + 2),
        "label": index,
        "half": tf.cast(index, tf.float64) / 2,
        "text": tf.strings.as_string(index, width=50),
        "goal": tf.fill([3, 700], index),
        "words": tf.range(index),
        "sparse": tf.SparseTensor([[index]], [index], [9]),
        "ragged": tf.ragged.range([index, 1]),
        "steps": Dataset.range(index),
        "maybe": tf.experimental.Optional.from_value(index),
    }


CLIPS = Dataset.range(4).map(clip)


@pytest.mark.sanitized
class StaticTest(tf.test.TestCase):
    @hypothesis.given(
        model.cases(),
        st.lists(st.integers(0, 9), max_size=4),
        st.sampled_from([None, 2, 7]),
    )
    def test_against_the_model(self, case, lengths, shuffle_rows):
        ends = list(itertools.accumulate(lengths))
        slider = tfs.windows(
            (
                static(0),
                at((1, "id"), 0),
                *(
                    at(
                        [(1, f) for f in field]
                        if isinstance(field, list)
                        else (1, field),
                        offsets,
                        pad=pad,
                    )
                    if field
                    else tfs.mask(offsets)
                    for field, offsets, pad in case.reads
                ),
            ),
            shift=case.arguments["shift"],
            key=[(1, key) for key in case.arguments["key"] or []],
            chunked="runs",
            shuffle_rows=shuffle_rows,
        )
        case.arguments |= {"start": None, "max_gap": None}
        case.reads.insert(0, ("id", 0, None))
        expected = [
            (sum(end < window[0] for end in ends), *window)
            for window in case.windows({end + 1 for end in ends})
        ]
        found = (
            in_chunks(case.columns(), lengths)
            .enumerate()
            .apply(slider)
            .batch(3)
            .unbatch()
        )
        (self.assertCountEqual if shuffle_rows else self.assertEqual)(
            read(found), expected
        )

    def test_every_kind_of_value(self):
        names = ["label", "text", "goal", "sparse", "ragged"]
        select = {name: static(name) for name in names}
        select |= {"frames": at("frames", [0, 1]), "list": static(["label", "half"])}
        expected = [
            {name: plain(clip(tf.constant(i))[name]) for name in names}
            | {"frames": [j, j + 1], "list": [i, i / 2]}
            for i in np.arange(4)
            for j in range(i + 1)
        ]
        windows = CLIPS.apply(tfs.windows(select, chunked="runs"))
        self.assertEqual(read(windows), expected)
        self.assertEqual(windows.element_spec["goal"].shape, [3, 700])
        self.assertEqual(read(windows.batch(4)), read(stock_batch(windows, 4)))
        self.assertCountEqual(
            read(CLIPS.apply(tfs.windows(select, chunked="runs", shuffle_rows=5))),
            expected,
        )

    def test_values_that_differ_in_shape(self):
        windows = CLIPS.apply(
            tfs.windows((at("frames", 1), static("words")), chunked="runs")
        )
        self.assertEqual(
            [words for _, words in read(windows.take(4))], [[], [0], [0], [0, 1]]
        )
        self.assertEqual(
            *(
                outcomes(each, messages=True)
                for each in (windows.batch(2), stock_batch(windows, 2))
            )
        )

    def test_fields_that_nothing_names_are_ignored(self):
        dense = CLIPS.map(
            lambda c: {name: c[name] for name in ("frames", "label", "goal", "steps")}
        )
        for clips, chunked in itertools.product((CLIPS, dense), (True, "runs")):
            slider = tfs.windows(at("frames", [0, 1]), chunked=chunked)
            self.assertEqual(
                read(clips.apply(slider)),
                read(CLIPS.map(lambda c: {"frames": c["frames"]}).apply(slider)),
            )

    def test_masks_alone_count_the_rows_of_a_field_that_has_some(self):
        slider = tfs.windows(tfs.mask([0, 1]), chunked="runs")
        expected = [[True, j <= i] for i in range(4) for j in range(i + 2)]
        for fields in [
            lambda c: (c["frames"], c["label"], c["maybe"]),
            lambda c: (c["label"], c["steps"], c["frames"]),
            lambda c: {"a": c["maybe"], "b": tf.ragged.range(c["frames"])},
        ]:
            self.assertEqual(read(CLIPS.map(fields).apply(slider)), expected)
        with self.assertRaisesRegex(ValueError, "is a scalar"):
            Dataset.range(3).apply(slider)

    def test_misuse(self):
        label, frames = static("label"), at("frames", 0)
        for cause, select, arguments in [
            (r"at\('label', 0\)", (frames, label), {"chunked": False}),
            (r"at\('label', 0\)", (frames, label), {"chunked": True}),
            ("'frames' is both `static`", (frames, static("frames")), {}),
            ("none that says how many rows", (label, tfs.mask(0)), {}),
            ("'label' is a scalar. Select it with `static`", at("label", 0), {}),
        ]:
            with self.assertRaisesRegex(ValueError, cause):
                CLIPS.apply(tfs.windows(select, **{"chunked": "runs"} | arguments))
        with self.assertRaisesRegex(ValueError, r"at\('label', 0\)"):
            tfs.from_table({"label": [1]}, label)
        with self.assertRaisesRegex(TypeError, "'steps'.*cannot be batched"):
            CLIPS.apply(tfs.windows((frames, static("steps")), chunked="runs"))
