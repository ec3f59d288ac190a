"""Saving and restoring iterators."""

import json
import signal
import tempfile

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from absl.testing import parameterized
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model, pipelines, saved_state
from support.elements import (
    ERROR,
    Dataset,
    failing_at,
    outcomes,
    rows_or_chunks,
    with_options,
)
from support.processes import run_child, running_child
from tf_sliding import at

MODES = [("explicit", False), ("symbolic", True)]


class RestoreTest(tf.test.TestCase, parameterized.TestCase):
    def assert_restores_everywhere(self, make, symbolic):
        expected = outcomes(make())
        iterator = iter(with_options(make(), symbolic))
        states, found = [], []
        # One more state than elements, and one after the end has been seen.
        for _ in range(len(expected) + 2):
            states.append(saved_state.save(iterator))
            found += outcomes(iterator, 1)
        self.assertEqual(found, expected)
        dataset = with_options(make(), symbolic)
        for position, state in enumerate(states):
            restored = saved_state.restore(dataset, state)
            if position % 2:
                restored = saved_state.restore(dataset, saved_state.save(restored))
            # TensorFlow's symbolic state moves on only with an element.
            while symbolic and expected[position - 1 : position] == [ERROR]:
                position -= 1
            self.assertEqual(outcomes(restored), expected[position:], position)

    @parameterized.named_parameters(
        (f"{name} {mode}", make, symbolic)
        for name, make in pipelines.ALL.items()
        for mode, symbolic in MODES
    )
    def test_every_position(self, make, symbolic):
        self.assert_restores_everywhere(make, symbolic)

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 4)
    @hypothesis.given(
        model.cases(),
        st.sampled_from([False, True, "runs"]),
        st.lists(st.integers(0, 9), max_size=4),
        st.booleans(),
    )
    def test_random_selections(self, case, chunked, lengths, symbolic):
        source = rows_or_chunks(case.columns(), chunked, lengths)
        dataset = source.apply(
            tfs.windows(case.select(), chunked=chunked, **case.arguments)
        ).batch(2)
        self.assert_restores_everywhere(lambda: dataset, symbolic)

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 4)
    @hypothesis.given(
        model.cases_in_turns(),
        st.booleans(),
        st.sampled_from([1, 3]),
        st.sampled_from([None, 6]),
        st.booleans(),
    )
    def test_random_keys_and_shuffles(
        self, case, chunked, open_keys, shuffle_rows, symbolic
    ):
        source = rows_or_chunks(case.columns(), chunked, [9, 4])
        slider = tfs.windows(
            case.select(),
            chunked=chunked,
            open_keys=open_keys,
            shuffle_rows=shuffle_rows,
            **case.arguments,
        )
        self.assert_restores_everywhere(lambda: source.apply(slider).batch(2), symbolic)

    @parameterized.named_parameters(MODES)
    def test_many_open_keys_and_an_error_behind_a_buffer(self, symbolic):
        rows = with_options(failing_at(Dataset.range(900), [700]), optimize=False)
        slider = tfs.windows(
            at(1, [0, 1], pad=0), key=0, open_keys=300, shuffle_rows=400
        )
        self.assert_restores_everywhere(
            lambda: rows.map(lambda i: (i % 300, i)).apply(slider).batch(100), symbolic
        )

    @parameterized.named_parameters(MODES)
    def test_an_error_that_is_still_to_come(self, symbolic):
        # A prefetch, which optimisation adds, has its own way with errors.
        rows = with_options(failing_at(Dataset.range(7), [3]), optimize=False)
        self.assert_restores_everywhere(
            lambda: rows.apply(tfs.windows(at(..., range(3), pad=-1))), symbolic
        )

    @parameterized.named_parameters(MODES)
    def test_an_error_in_the_call_that_pulled_a_chunk(self, symbolic):
        def chunks(values):
            return with_options(
                Dataset.from_tensor_slices(values).batch(4), optimize=False
            )

        pairs = tfs.windows(at(..., [0, 1]), time=..., chunked=True)
        self.assert_restores_everywhere(
            lambda: chunks([0, 0, 1, 2, 1, 2, 3, 4]).apply(pairs), symbolic
        )
        self.assert_restores_everywhere(
            lambda: failing_at(chunks(range(12)).apply(pairs), [0, 3]), symbolic
        )

    @parameterized.named_parameters(MODES)
    def test_a_key_that_begins_inside_a_chunk(self, symbolic):
        rows = Dataset.from_tensor_slices({"k": [1, 1, 2, 2, 2, 2], "v": range(6)})
        pairs = tfs.windows(at("v", [0, 1]), key="k", chunked=True)
        self.assert_restores_everywhere(lambda: rows.batch(4).apply(pairs), symbolic)

    def test_a_restored_table_goes_on_to_the_next_epoch(self):
        def make():
            return tfs.from_table(np.arange(30), at(..., 0)).shuffled(0, epoch=0)

        dataset = make()
        outcomes(dataset)
        iterator = iter(dataset)
        outcomes(iterator, 4)
        state = saved_state.save(iterator)
        expected = outcomes(iterator), outcomes(dataset)
        again = make()
        self.assertEqual(
            (outcomes(saved_state.restore(again, state)), outcomes(again)), expected
        )

    def test_in_a_new_process_after_a_kill(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        with running_child("resume.py", "save", folder) as process:
            taken = json.loads(process.stdout.readline())
            process.kill()
            self.assertEqual(process.wait(), -signal.SIGKILL)
        rest = run_child("resume.py", "restore", folder)
        self.assertLen(taken, 2 * len(pipelines.ALL))
        for name, first in taken.items():
            expected = outcomes(pipelines.ALL[name.partition(":")[0]]())
            self.assertEqual(first + rest[name], [repr(x) for x in expected], name)


@pytest.mark.sanitized
class RefusalTest(tf.test.TestCase):
    def state_after(self, dataset, count):
        iterator = iter(dataset)
        outcomes(iterator, count)
        return saved_state.save(iterator)

    def stream(self, select=None, **arguments):
        rows = {"k": [1] * 6 + [2] * 3, "t": range(9), "v": np.arange(9.0)}
        arguments = {"key": "k", "time": "t", "max_gap": 1, "chunked": True} | arguments
        chunks = with_options(Dataset.from_tensors(rows), optimize=False)
        return chunks.apply(
            tfs.windows(select or at("v", [-1, 0, 1], pad=0), **arguments)
        )

    def table(self, rows=9, anchors=None, shuffle=True, seed=0):
        dataset = tfs.from_table(np.arange(rows), at(..., [0, 1])).where(
            anchors=anchors
        )
        dataset = dataset.shuffled(seed, epoch=0) if shuffle else dataset
        return with_options(dataset.batch(2), optimize=False)

    def test_state_from_other_arguments(self):
        stream, table = (
            self.state_after(self.stream(), 2),
            self.state_after(self.table(), 2),
        )
        shuffled = self.state_after(self.stream(shuffle_rows=4), 2)
        batched = self.state_after(self.stream().batch(2), 1)
        for state, dataset, cause in [
            (stream, self.stream(shift=2), "window_shift=1 .* window_shift=2"),
            (stream, self.stream(max_gap=2), "max_gap=1 .* max_gap=2"),
            (stream, self.stream(key=None), "key_components"),
            (stream, self.stream(chunked="runs"), "input_elements"),
            (
                stream,
                self.stream(at("v", [-2, -1, 0], pad=0)),
                "3 from -1 by 1 .*=3 from -2 by 1",
            ),
            (stream, self.stream(at("v", [-1, 0, 1], pad=1)), r"pad\[0\]"),
            (stream, self.stream(at("t", [-1, 0, 1], pad=0)), r"read\[0\]"),
            (stream, self.stream(shuffle_rows=4), "shuffle_rows=4"),
            (shuffled, self.stream(), "shuffle_rows=4"),
            (shuffled, self.stream(shuffle_rows=4, seed=1), "seed=.* seed=1"),
            (shuffled, self.stream(shuffle_rows=4, open_keys=2), "open_keys=2"),
            (batched, self.stream().batch(3), "batch_size=2 .* batch_size=3"),
            (table, self.table(seed=1), "seed"),
            (table, self.table(shuffle=False), "shuffle"),
            (table, self.table(rows=10), "rows=9 .* rows=10"),
            (table, self.stream(), "another pipeline"),
            (
                self.state_after(self.table(anchors=np.arange(9) != 1), 1),
                self.table(anchors=np.arange(9) != 2),
                "anchors",
            ),
        ]:
            with (
                self.subTest(cause),
                self.assertRaisesRegex(tf.errors.FailedPreconditionError, cause),
            ):
                saved_state.restore(dataset, state)

    def test_state_from_another_part(self):
        def part(index, count, order=lambda windows: windows.shuffled(1)):
            windows = tfs.from_table(np.arange(9), at(..., 0))
            return with_options(
                order(windows.part(index=index, count=count)), optimize=False
            )

        def in_order(windows):
            return windows

        def sampled(windows):
            return windows.sample(4, seed=1)

        half = self.state_after(part(0, 2), 1)
        unnamed = saved_state.edited(half, {"part": None})  # As earlier releases wrote.
        self.assertEqual(
            outcomes(saved_state.restore(part(0, 2), unnamed)), outcomes(part(0, 2))[1:]
        )
        named = r"another part: part\(index=0, count=2\), where this dataset is "
        for state, dataset, cause in [
            (half, part(0, 4), named + r"part\(index=0, count=4\)"),
            (half, part(0, 1), named + "the whole table"),
            (self.state_after(part(0, 2, in_order), 1), part(1, 2, in_order), named),
            (self.state_after(part(0, 2, sampled), 1), part(1, 2, sampled), named),
            (unnamed, part(0, 4), "another part: the whole table, or a part"),
            (half, part(0, 2, lambda windows: windows.shuffled(2)), "another seed"),
        ]:
            with self.assertRaisesRegex(
                tf.errors.FailedPreconditionError, cause
            ) as caught:
                saved_state.restore(dataset, state)
            self.assertNotRegex(caught.exception.message, "seed=|earlier release")

    def test_a_later_version(self):
        for dataset, version in [
            (self.stream(), 1),
            (self.table(), 1),
            (self.stream(shuffle_rows=4), 2),
            (self.stream(open_keys=2), 2),
        ]:
            state = self.state_after(dataset, 2)
            self.assertEqual(saved_state.entries(state)["format_version"], version)
            for later in range(version + 1, 4):
                with self.assertRaisesRegex(
                    tf.errors.FailedPreconditionError, f"format version {later}"
                ):
                    saved_state.restore(
                        dataset,
                        saved_state.edited(state, {"format_version": np.int64(later)}),
                    )

    def test_every_entry_missing_mistyped_or_out_of_range(self):
        for make in (
            self.stream,
            self.table,
            lambda: self.stream(open_keys=2, shuffle_rows=7),
        ):
            dataset = make()
            state = self.state_after(dataset, 2)
            unchanged = saved_state.restore(dataset, saved_state.edited(state, {}))
            self.assertEqual(outcomes(unchanged), outcomes(make())[2:])
            for key, value in saved_state.entries(state).items():
                damages = [None, np.int8(1), np.zeros(0, np.int64)]
                if isinstance(value, np.int64):
                    damages += [np.int64(-1), np.int64(2**63 - 1)]
                for damage in damages:
                    errors = (
                        tf.errors.DataLossError,
                        tf.errors.FailedPreconditionError,
                    )
                    with (
                        self.subTest(key, damage=repr(damage)),
                        self.assertRaises(errors),
                    ):
                        saved_state.restore(
                            dataset, saved_state.edited(state, {key: damage})
                        )

    def test_entries_that_contradict_each_other(self):
        shuffled = self.stream(shuffle_rows=5)
        for dataset, key, value, cause in [
            (shuffled, "shuffle.position", 4, "position is 4, outside"),
            (shuffled, "shuffle.stretches", [[0, 5, 0, 6]], "outside their run"),
            (shuffled, "shuffle.stretches", [[0, 5, -1, 4]], "outside their run"),
            (shuffled, "shuffle.stretches", [[0, 5, 0]], "lines of 4"),
            (self.stream(open_keys=2), "keys.current", 2, "is 2, outside"),
            (self.stream(), "run.windows", 0, "lacks row 0"),
            (self.stream(), "run.windows", 7, "run.windows is 7, outside"),
            (self.stream(), "run.rows", 7, "lacks row 6"),
            (self.stream(), "column[0].blocks", 0, "lacks row 1"),
            (self.stream(), "chunk.rows", 2, "has 3 rows, not 2"),
            (self.table(), "position", 3, "inside a batch"),
            (self.table(), "position", 10, "position is 10, outside"),
        ]:
            state = saved_state.edited(
                self.state_after(dataset, 2), {key: np.int64(value)}
            )
            with (
                self.subTest(cause),
                self.assertRaisesRegex(tf.errors.DataLossError, cause),
            ):
                saved_state.restore(dataset, state)

    def test_more_than_2_gib_of_rows_of_any_kind(self):
        # Each row is one and the same 64 MiB, which the stream holds by reference.
        values = tf.zeros([2**24])
        text = tf.io.serialize_tensor(values)
        for row in (
            values,
            text,
            tf.RaggedTensor.from_row_lengths(values, [2**24]),
            tf.RaggedTensor.from_row_lengths([text], [1]),
            tf.SparseTensor([[0]], [text], [1]),
        ):
            rows = Dataset.zip(Dataset.from_tensors(row).repeat(), Dataset.range(99))
            windows = rows.apply(tfs.windows((at(0, 0), at(1, 34))))
            with self.assertRaisesRegex(
                tf.errors.FailedPreconditionError, r"at least 21\d{8} bytes.*2 GiB"
            ):
                self.state_after(with_options(windows, optimize=False), 1)

    def test_only_rows_that_windows_read_are_held(self):
        rows = with_options(
            Dataset.range(99).map(
                lambda i: {"a": tf.fill([2000], i), "b": i, "unused": -i}
            ),
            optimize=False,
        )
        for select, shift, expected in [
            (at("a", [0, 10, 20]), 10, [[10], [20]]),
            ((at("a", 0), at("b", 30)), 20, [[20]]),
            (at("b", [0, 1]), 20, []),
        ]:
            saved = saved_state.entries(
                self.state_after(rows.apply(tfs.windows(select, shift=shift)), 1)
            )
            held = [
                saved[key][:, :1].ravel().tolist()
                for key in saved
                if key.startswith("column[0].rows")
            ]
            self.assertEqual(held, expected)
            self.assertEqual(saved["chunk.rows"], 0)
