"""Series that go on from one file to the next."""

import itertools
import math

import hypothesis
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support.elements import plain, read
from support.files import FilesTestCase
from tf_sliding import at

PAIRS = at("v", [0, 1])
HOURS = pd.date_range("2024-01-31 20:00", periods=8, freq="h", tz="Europe/Paris")
ROW = st.tuples(
    st.sampled_from([0, 0, 0, 0, 1]),  # Whether the key changes.
    st.sampled_from([1, 1, 1, 4]),  # The step.
    st.sampled_from([False] * 6 + [True]),  # `start`.
    st.sampled_from([0.0] * 6 + [np.nan]),
)


class JoinTest(FilesTestCase):
    def parts(self, frame, *cuts):
        bounds = itertools.pairwise([0, *cuts, len(frame)])
        return [self.feather(frame[a:b].reset_index(drop=True)) for a, b in bounds]

    @pytest.mark.sanitized
    @pytest.mark.filterwarnings("ignore::UserWarning")
    @hypothesis.given(
        st.lists(ROW, min_size=1, max_size=20),
        st.lists(st.floats(0, 1), max_size=5),
        st.fixed_dictionaries(
            {"time": st.just("t"), "max_gap": st.sampled_from([2, math.inf])},
            optional={
                "key": st.just("k"),
                "start": st.just("s"),
                "lookback": st.integers(0, 6),
                "dropna": st.just(True),
                "shift": st.integers(1, 3),
                "cover": st.just(True),
            },
        ),
    )
    def test_a_table_in_pieces_gives_the_windows_of_the_whole(self, rows, cuts, given):
        changes, steps, starts, holes = map(np.array, zip(*rows, strict=True))
        numbers = np.arange(len(rows))
        whole = {"k": changes.cumsum(), "t": steps.cumsum(), "s": starts}
        whole |= {"v": numbers, "w": holes if "dropna" in given else numbers / 2}
        bounds = [0, *sorted(round(cut * len(rows)) for cut in cuts), len(rows)]
        files = [
            self.arrow({name: values[a:b] for name, values in whole.items()}, 2)
            for a, b in itertools.pairwise(bounds)
        ]
        select = at("v", range(-3, 1), pad=-1), at("w", [1, 2]), tfs.mask([-2])
        both = (
            tfs.from_table(whole, select, **given),
            tfs.from_files(files, select, join=True, **given),
        )
        for choose in [
            lambda w: w.shuffled(3).batch(4),
            lambda w: w.where(targets=numbers % 5 > 0).last(2),
            lambda w: w.sample(5, per_series=True) if len(w) else w,
        ]:
            self.assertEqual(*(read(choose(windows)) for windows in both))
        outputs = np.arange(2.0 * len(both[0])).reshape(-1, 2)
        self.assertAllEqual(*(w.stitch(outputs, [1, 2], fill=-1) for w in both))

    def test_a_checkpoint_and_the_service(self):
        files = [self.npy(np.arange(a, a + 2)) for a in range(0, 10, 2)]
        windows = tfs.from_files(files, at(..., range(4)), join=True).shuffled(1)
        expected = read(windows.take(7))
        self.assertCountEqual(expected, [[*range(a, a + 4)] for a in range(7)])

        def iterator():
            joined = tfs.from_files(files, at(..., range(4)), join=True)
            return iter(joined.shuffled(1))

        first, second = iterator(), iterator()
        next(first)
        saved = tf.train.Checkpoint(it=first).write(str(self.folder / "state"))
        tf.train.Checkpoint(it=second).read(saved)
        self.assertEqual(list(map(plain, second)), expected[1:])

        service = tf.data.experimental.service
        dispatcher = service.DispatchServer()
        address = dispatcher.target.split("://")[1]
        worker = service.WorkerServer(service.WorkerConfig(address))
        self.addCleanup(lambda: (worker, dispatcher))
        served = windows.apply(
            service.distribute(service.ShardingPolicy.DYNAMIC, dispatcher.target)
        )
        self.assertCountEqual(read(served), expected)

    def test_a_series_that_seems_to_go_on_needs_a_decision(self):
        months = pd.date_range("2023-10", periods=8, freq="MS")
        for times, arguments in [
            (HOURS, {"key": "k", "time": False}),
            (HOURS, {}),
            (HOURS, {"time": "t"}),
            (HOURS, {"time": "t", "max_gap": "1h"}),
            (HOURS, {"time": "t", "lookback": "1D"}),
            (months, {}),
            (np.arange(8, dtype=np.float32) / 10, {"time": "t"}),
        ]:
            files = self.parts(pd.DataFrame({"k": 0, "t": times, "v": range(8)}), 4, 4)
            with self.assertRaisesRegex(ValueError, "join=False. .* join=True.$"):
                tfs.from_files(files, PAIRS, **arguments)
            self.assertLen(tfs.from_files(files, PAIRS, join=True, **arguments), 7)
            self.assertLen(tfs.from_files(files, PAIRS, join=False, **arguments), 6)

    def test_files_that_continue_nothing_raise_no_alarm(self):
        later = HOURS[:4].append(HOURS[4:] + pd.Timedelta("3h"))
        for columns, arguments in [
            ({"t": HOURS[:4].append(HOURS[:4])}, {}),
            ({"t": later}, {}),
            ({"t": later}, {"time": "t", "max_gap": "3h"}),
            ({"t": HOURS}, {"time": False}),
            ({"t": HOURS, "k": [0] * 4 + [1] * 4}, {"key": "k"}),
            ({"t": HOURS, "s": np.arange(8) == 4}, {"start": "s"}),
            ({"k": 0, "s": np.arange(8) == 4}, {"start": "s", "key": "k"}),
            ({}, {}),
        ]:
            files = self.parts(pd.DataFrame({"v": range(8), **columns}), 4)
            self.assertLen(tfs.from_files(files, PAIRS, **arguments), 6)

    def test_a_start_ends_a_series_between_joined_files_too(self):
        files = self.parts(pd.DataFrame({"v": range(4), "s": np.arange(4) == 2}), 2)
        windows = tfs.from_files(files, PAIRS, start="s", join=True)
        self.assertEqual(read(windows), [[0, 1], [2, 3]])

    def test_files_that_cannot_be_joined_are_told_to_convert(self):
        frame = pd.DataFrame({"k": [0, 0, 1, 1] * 2, "t": [1, 2, 1, 2, 3, 4, 3, 4]})
        files = self.parts(frame.assign(v=0), 4)
        for join in (None, True):
            with self.assertRaisesRegex(ValueError, "comes back.*convert_to_arrow"):
                tfs.from_files(files, PAIRS, key="k", time="t", join=join)

    def test_the_step_between_joined_files_is_checked(self):
        def joined(first, second, **arguments):
            files = [
                self.feather(pd.DataFrame({"t": t, "v": 0})) for t in (first, second)
            ]
            return tfs.from_files(files, PAIRS, time="t", join=True, **arguments)

        self.assertLen(joined(HOURS[:4].as_unit("s"), HOURS[4:].as_unit("ns")), 7)
        self.assertLen(joined(HOURS[:3], HOURS[4:], max_gap="1h"), 5)
        for first, second, cause in [
            (HOURS[:3], HOURS[4:], "row 2 of .* and row 0 of .* 2 hours apart"),
            (HOURS[4:], HOURS[:4], "must increase.* row 0 of"),
            (HOURS[:4], HOURS[4:].tz_localize(None), "dates with a zone in the file"),
        ]:
            with self.assertRaisesRegex(ValueError, cause):
                joined(first, second)

    def test_joined_files_have_no_values_or_weights_of_their_own(self):
        files = [self.npy(np.arange(3))] * 2
        with self.assertRaisesRegex(ValueError, "`per_file` cannot"):
            tfs.from_files(files, at(..., 0), join=True, per_file={"label": [0, 1]})
        with self.assertRaisesRegex(ValueError, "not joined"):
            tfs.from_files(files, at(..., 0), join=True).sample(1, per_series=[1, 2])
