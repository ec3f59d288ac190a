"""Rules that both Python and the kernel state are the same rules."""

import re
import warnings

import hypothesis
import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support.elements import ERROR, Dataset, outcomes, read
from tf_sliding._data.files import opening
from tf_sliding._runtime import loader, validate


class TwinRulesTest(tf.test.TestCase):
    def test_the_size_of_a_graph(self):
        header = loader.source_dir() / "kernels" / "common" / "common.h"
        (digits,) = re.findall(r"kMaxStoredBytes = ([\d']+);", header.read_text())
        self.assertEqual(int(digits.replace("'", "")), validate.MAX_GRAPH_BYTES)

    def test_the_number_of_files(self):
        header = loader.source_dir() / "kernels" / "files" / "mapped_file.h"
        (digits,) = re.findall(r"kMaxFiles = ([\d']+);", header.read_text())
        self.assertEqual(int(digits.replace("'", "")), opening.MAX_FILES)

    def test_the_span_of_a_window(self):
        most = validate.MAX_SPAN
        with self.assertRaisesRegex(
            tf.errors.InvalidArgumentError, f"at most {most} rows"
        ):
            Dataset.range(1).apply(tfs.sliding_window_batch(most + 1))

    @hypothesis.given(
        st.sampled_from([np.float16, np.float32, np.float64]),
        st.sampled_from([0, 1e-7, 0.3, 1, -4, 1000, -2047, 2**22, 2**51, 1e30]),
        st.sampled_from([0, 1e-7, 0.1, 0.5, 1, 3, 100.5]),
        st.lists(st.integers(-4, 4), min_size=8, max_size=8),
    )
    def test_gaps_between_floats(self, dtype, first, max_gap, excesses):
        # Each step is `max_gap`, give or take a few units in the last place.
        with np.errstate(all="ignore"):
            times = [dtype(first)]
            for excess in excesses:
                time = dtype(float(times[-1]) + max_gap)
                times.append(time + excess * abs(np.spacing(time)))
            times = np.array([-np.inf, *times, np.inf], dtype)
        times = np.unique(times[~np.isnan(times)])
        pairs, runs = tfs.at(..., [0, 1]), {"time": ..., "max_gap": max_gap}
        with warnings.catch_warnings(action="ignore"):
            table = tfs.from_table(times, pairs, **runs)
        stream = Dataset.from_tensor_slices(times).apply(tfs.windows(pairs, **runs))
        self.assertEqual(read(table), read(stream))

    @hypothesis.given(
        st.sampled_from([np.float16, np.float32, np.float64]),
        st.sampled_from([0, 0.3, -4, 100]),
        st.sampled_from([0.1, 1, 3]),
        st.lists(st.sampled_from([0, 0, 0, 1, -1, 2, 3]), min_size=5, max_size=5),
    )
    def test_equal_steps_between_floats(self, dtype, first, step, errors):
        times = (first + step * np.arange(len(errors))).astype(dtype)
        times = np.unique(times + np.spacing(times) * np.array(errors, dtype))
        pairs = tfs.at(..., [0, 1])
        stream = Dataset.from_tensor_slices(times).apply(tfs.windows(pairs, time=...))
        if ERROR in outcomes(stream):
            with self.assertRaisesRegex(ValueError, "not equal"):
                tfs.from_table(times, pairs, time=...)
        else:
            self.assertEqual(read(tfs.from_table(times, pairs, time=...)), read(stream))
