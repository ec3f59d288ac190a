"""`open_keys`: each key gets what it would get alone, as soon as it can."""

import dataclasses

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model
from support.elements import ERROR, Dataset, failing_at, outcomes, read, rows_or_chunks
from tf_sliding import at


def in_turns(case, open_keys):
    """Returns the windows in their order, by a plain loop over the rows."""
    highest = max(
        0, *(o for _, offsets, _ in case.reads for o in model.as_list(offsets))
    )
    runs, given, windows = {}, {}, []

    def give(key, ended):
        run = runs[key]
        for anchor in case.anchors(run)[given[key] :]:
            if ended or anchor + highest < len(run):
                windows.append(case.window(run, anchor))
                given[key] += 1
        if ended:
            del runs[key]

    for row in case.rows:
        key = tuple(row[name] for name in case.arguments["key"])
        if key not in runs and len(runs) == open_keys:
            give(next(iter(runs)), ended=True)
        if (
            key in runs
            and len(dataclasses.replace(case, rows=[runs[key][-1], row]).runs()) > 1
        ):
            give(key, ended=True)
        if key not in runs:
            given[key] = 0
        runs[key] = [*runs.pop(key, []), row]
        give(key, ended=False)
    for key in list(runs):
        give(key, ended=True)
    return windows


def pairs(keys, values, pad=None, **arguments):
    rows = Dataset.from_tensor_slices({"k": keys, "v": values})
    return rows.apply(
        tfs.windows(at("v", [0, 1], pad=pad), key="k", **{"open_keys": 2} | arguments)
    )


@pytest.mark.sanitized
class OpenKeysTest(tf.test.TestCase):
    def test_small_cases(self):
        self.assertEqual(
            read(pairs(list("ABABBA"), [1, 7, 2, 8, 9, 3])),
            [[1, 2], [7, 8], [8, 9], [2, 3]],
        )
        self.assertEqual(
            read(pairs(list("ABACBB"), [1, 7, 2, 4, 8, 9])), [[1, 2], [8, 9]]
        )

    @hypothesis.settings(max_examples=2 * hypothesis.settings().max_examples)
    @hypothesis.given(
        model.cases_in_turns(),
        st.sampled_from([2, 3, 2**70]),
        st.lists(st.integers(0, 9), max_size=4),
        st.sampled_from([None, 1, 4, 30]),
    )
    def test_against_the_model(self, case, open_keys, lengths, shuffle_rows):
        rows, chunks = (
            rows_or_chunks(case.columns(), chunked, lengths).apply(
                tfs.windows(
                    case.select(),
                    chunked=chunked,
                    open_keys=open_keys,
                    shuffle_rows=shuffle_rows,
                    **case.arguments,
                )
            )
            for chunked in (False, True)
        )
        found, expected = read(rows), in_turns(case, open_keys)
        (self.assertCountEqual if shuffle_rows else self.assertEqual)(found, expected)
        self.assertEqual(read(chunks.batch(3)), model.batches(found, 3))
        if open_keys > 3:
            grouped = sorted(
                case.rows, key=lambda r: [r[k] for k in case.arguments["key"]]
            )
            self.assertCountEqual(
                found, dataclasses.replace(case, rows=grouped).windows()
            )

    def test_long_runs_of_many_keys(self):
        rng = np.random.default_rng(0)
        keys = np.repeat(rng.integers(0, 50, 3000), rng.choice([1, 1, 1, 100], 3000))
        values = np.arange(len(keys))
        slider = tfs.windows(
            at(1, range(0, 300, 99)), key=0, open_keys=50, chunked=True
        )
        found = Dataset.from_tensor_slices((keys, values)).batch(999).apply(slider)
        expected = np.concatenate(
            [
                np.lib.stride_tricks.sliding_window_view(values[keys == k], 298)[
                    :, ::99
                ]
                for k in range(50)
                if (keys == k).sum() >= 298
            ]
        )
        self.assertAllEqual(
            next(iter(found.batch(10**6))), expected[expected[:, -1].argsort()]
        )

    def test_keys_compare_as_with_one_open_key(self):
        nan = float("nan")
        for first, same, other in [
            (0.0, -0.0, 1.0),
            (nan, -nan, 0.0),
            (np.float16(0), -np.float16(0), np.float16(1)),
            (0j, complex(-0.0, -0.0), 1j),
            (["a", "bc"], ["a", "bc"], ["ab", "c"]),
            (True, True, False),
        ]:
            self.assertEqual(
                read(pairs(np.array([first, other, same]), [1, 2, 3])), [[1, 3]]
            )
        rows = Dataset.range(4).map(lambda i: (tf.zeros([i % 2 + 1, 2 - i % 2]), i))
        self.assertEqual(
            read(rows.apply(tfs.windows(at(1, [0, 1]), key=0, open_keys=2))),
            [[0, 2], [1, 3]],
        )

    def test_sparse_and_ragged_rows(self):
        rows = Dataset.range(12).map(
            lambda i: (
                i % 3,
                (tf.SparseTensor([[i]], [i], [12]), tf.ragged.range([i, 1])),
            )
        )
        select = at(1, [0, 1], pad=0)
        alone = [read(rows.shard(3, k).apply(tfs.windows(select))) for k in range(3)]
        for source, chunked in [(rows, False), (rows.batch(5), True)]:
            found = source.apply(
                tfs.windows(select, key=0, open_keys=3, chunked=chunked)
            )
            self.assertEqual(
                read(found), [w for turn in zip(*alone, strict=True) for w in turn]
            )

    def test_an_error_ends_all_runs_from_the_least_recent_on(self):
        rows = Dataset.from_tensor_slices(
            {"k": list("ABAXBA"), "v": [1, 7, 2, 0, 8, 3]}
        )
        slider = tfs.windows(at("v", [0, 1], pad=0), key="k", open_keys=2)
        self.assertEqual(
            outcomes(failing_at(rows, [3]).apply(slider)),
            [[1, 2], [7, 0], [2, 0], ERROR, [8, 0], [3, 0]],
        )
        self.assertEqual(
            outcomes(pairs(list("ABAAB"), [1, 7, 3, 2, 8], pad=0, time="v")),
            [[1, 3], [7, 0], [3, 0], ERROR, [2, 0], [8, 0]],
        )

    def test_bad_arguments(self):
        for error, cause, arguments in [
            (ValueError, "`open_keys` must be at least 1, got 0", {"open_keys": 0}),
            (
                TypeError,
                "`open_keys` must be an integer, got .2.",
                {"open_keys": "2"},
            ),
            (ValueError, "`open_keys=2` needs `key`", {"key": None}),
            (ValueError, "`open_keys=2` needs `key`", {"key": []}),
            (ValueError, "does not go with chunked='runs'", {"chunked": "runs"}),
        ]:
            with self.assertRaisesRegex(error, cause):
                tfs.windows(at("v", 0), **{"key": "k", "open_keys": 2} | arguments)
