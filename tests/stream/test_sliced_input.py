"""Rows that are read straight from the tensors of `from_tensor_slices`."""

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from absl.testing import parameterized
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model, saved_state
from support.elements import Dataset, outcomes, read, with_options
from tf_sliding import at

slide = tfs.sliding_window_batch
# A shorter input is pulled row by row, under the same names in a checkpoint.
SHORT, LONG = 127, 400


def sliced(rows, symbolic=False):
    return with_options(Dataset.from_tensor_slices(rows), symbolic, optimize=False)


def state_after(dataset, count):
    iterator = iter(dataset)
    outcomes(iterator, count)
    return saved_state.save(iterator)


@pytest.mark.sanitized
class SlicedInputTest(tf.test.TestCase, parameterized.TestCase):
    def test_which_path_runs(self):
        # Large rows that are pulled are held one by one, and others as one block.
        frames = np.zeros((LONG, 2000))
        for rows, blocks in [
            (Dataset.from_tensor_slices(frames), 1),
            (sliced(frames), 1),
            (Dataset.from_tensor_slices(frames).prefetch(1), 4),
            (Dataset.from_tensor_slices(frames[:SHORT]), 4),
            (Dataset.from_tensor_slices(frames).take(LONG), 4),
        ]:
            saved = saved_state.entries(state_after(rows.apply(slide(5)), 1))
            self.assertEqual(saved["column[0].blocks"], blocks)

    def test_as_the_choice_of_choose_from_datasets(self):
        # There TensorFlow's iterator over the slices ignores our position.
        choices = np.arange(LONG) // 3 % 2
        windows = Dataset.from_tensor_slices(choices).apply(tfs.windows(at(..., 0)))
        chosen = Dataset.choose_from_datasets(
            [Dataset.range(LONG), Dataset.range(-LONG, 0)], windows
        )
        resumed = saved_state.restore(chosen, state_after(chosen, 7))
        self.assertEqual(outcomes(resumed), read(chosen)[7:])

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 2)
    @hypothesis.given(
        model.cases(),
        st.integers(1, 60),
        st.sampled_from([None, 50]),
        st.sampled_from([1, 3]),
    )
    def test_as_if_they_were_pulled(self, case, batch, shuffle_rows, open_keys):
        hypothesis.assume(case.rows)
        case.reads = [read for read in case.reads if read[0] != "wide"] or [
            ("id", 0, None)
        ]
        # Where the rows begin again, so may the time, which is an error.
        columns = {
            k: np.resize(v, (150, *v.shape[1:])) for k, v in case.columns().items()
        }
        slider = tfs.windows(
            case.select(),
            shuffle_rows=shuffle_rows,
            open_keys=open_keys if case.arguments["key"] else 1,
            **case.arguments,
        )
        rows = Dataset.from_tensor_slices(columns)
        found, expected = (
            source.apply(slider).batch(batch) for source in (rows, rows.take(150))
        )
        self.assertEqual(found.cardinality(), expected.cardinality())
        self.assertEqual(
            outcomes(found, messages=True), outcomes(expected, messages=True)
        )

    def test_short_windows_and_every_kind_of_row(self):
        numbers = np.arange(130)
        rows = Dataset.from_tensor_slices(
            (
                numbers.astype("S40"),
                tf.sparse.eye(130),
                tf.ragged.range(numbers % 3),
                np.zeros((130, 0)),
                np.tile(numbers[:, None], 600),
            )
        )
        for slider in (slide(3, 40, None, 20), slide(4, 43, drop_remainder=False)):
            self.assertEqual(
                read(rows.apply(slider)), read(rows.take(130).apply(slider))
            )

    def test_in_a_graph_and_inside_flat_map(self):
        windows = Dataset.range(200, 203).flat_map(
            lambda n: Dataset.from_tensor_slices(tf.range(n)).apply(slide(2, 199))
        )
        self.assertEqual(
            read(windows), [[0, 1], [0, 1], [199, 200], [0, 1], [199, 200]]
        )

    @parameterized.named_parameters(("explicit", False), ("symbolic", True))
    def test_checkpoints_go_both_ways(self, symbolic):
        numbers = np.arange(LONG)
        rows = {"key": (numbers // 7).astype("S30"), "v": numbers, "f": numbers / 2}
        select = (
            at("v", [-1, 0, 2], pad=-1),
            at(["v", "f"], 0),
            at("key", [0, 1], pad="edge"),
        )

        def make(count):
            source = sliced({k: v[:count] for k, v in rows.items()}, symbolic)
            return source.apply(tfs.windows(select, key="key")).batch(4)

        expected = read(make(LONG))
        for saver, loader in [(SHORT, LONG), (LONG, SHORT), (LONG, LONG)]:
            for position in range(9):
                restored = saved_state.restore(
                    make(loader), state_after(make(saver), position)
                )
                again = saved_state.restore(make(loader), saved_state.save(restored))
                for iterator in (restored, again):
                    self.assertEqual(
                        outcomes(iterator, 20), expected[position : position + 20]
                    )
        for position in (99, 100, 101):
            restored = saved_state.restore(
                make(LONG), state_after(make(LONG), position)
            )
            self.assertEqual(outcomes(restored), expected[position:])

    def test_a_checkpoint_holds_no_more_rows_than_if_they_were_pulled(self):
        for width, slider in [
            (1, slide(5)),
            (2000, slide(3, 10, None, 10)),
            (1, slide(2, 30)),
        ]:
            rows = np.zeros((LONG, width))
            in_place, pulled = (
                sum(
                    len(v)
                    for k, v in saved_state.entries(
                        state_after(sliced(rows[:n]).apply(slider).batch(2), 1)
                    ).items()
                    if ".rows[" in k or "component[" in k
                )
                for n in (LONG, SHORT)
            )
            self.assertEqual(in_place, pulled)

    def test_windows_own_their_memory(self):
        rows = tf.range(LONG)
        for window in Dataset.from_tensor_slices(rows).apply(slide(LONG)):
            self.assertFalse(np.shares_memory(window._numpy(), rows._numpy()))
