"""A `max_gap` that rounding or a missing zone makes too tight draws one warning."""

import numpy as np
import pandas as pd

import tf_sliding as tfs
from support.files import FilesTestCase
from support.tables import warnings_of
from tf_sliding import at


def in_utc(first, count, frequency, zone):
    return pd.date_range(first, periods=count, freq=frequency, tz=zone).tz_convert(
        "UTC"
    )


class TightGapsTest(FilesTestCase):
    def outcome(self, times, max_gap, **arguments):
        """Returns the number of pairs and the warnings, which files must share."""
        frame = pd.DataFrame({"t": times, "v": 0} | arguments)
        found = []
        for make, table in [
            (tfs.from_table, frame),
            (tfs.from_files, self.feather(frame)),
        ]:
            with warnings_of() as messages:
                key = "k" if arguments else None
                windows = make(
                    table, at("v", [0, 1]), key=key, time="t", max_gap=max_gap
                )
            found.append((len(windows), [m for m in messages if "max_gap=" in m]))
        self.assertEqual(found[0], found[1])
        return found[0]

    def test_steps_just_over_the_usual_one(self):
        tenths = np.float32([0.1, 0.2, 0.3, 0.4, 0.5]).tolist()
        long = np.arange(70_000) * 100 + (np.arange(70_000) > 69_990)
        for times, max_gap, pairs in [
            (tenths, 0.1, 2),
            (long, 100, 69_998),
            (long + 2**62, 100, 69_998),
            (long.astype("m8[ms]"), "100ms", 69_998),
            (in_utc("2024-10-28", 10, "B", "America/New_York"), "1B", 8),
            (in_utc("2024-10-28", 10, "B", "America/New_York"), pd.offsets.BDay(), 8),
            (in_utc("2024-10-28", 10, "D", "America/New_York"), "1D", 8),
            (in_utc("2024-05-01", 10, "MS", "Europe/London"), "1M", 8),
        ]:
            found, (message,) = self.outcome(times, max_gap)
            self.assertEqual(found, pairs, max_gap)
            self.assertIn("exceed it by less than 5%", message)

    def test_business_days_that_lie_on_weekends(self):
        for max_gap in ("1B", pd.offsets.BDay()):
            found, (message,) = self.outcome(
                in_utc("2024-07-01", 10, "B", "Asia/Tokyo"), max_gap
            )
            self.assertEqual(found, 8)
            self.assertIn("rows on a Saturday or a Sunday", message)

    def test_real_gaps_draw_no_warning(self):
        zoned = {"periods": 30, "tz": "America/New_York"}
        for times, max_gap in [
            ([0, 100, 200, 305, 405], 100),
            ([0, 10, 20, 30, 131, 141], 100),
            (np.float32([0.1, 0.2, 0.3, 0.5, 0.6]), 0.1),
            (pd.date_range("2024-10-28", freq="B", **zoned).delete(5), "1B"),
            (
                pd.date_range("2024-03-08", freq="bh", **zoned).delete(8),
                pd.offsets.BusinessHour(),
            ),
            (pd.date_range("2024-01-01", freq="MS", **zoned).delete(1), "1M"),
        ]:
            self.assertEqual(self.outcome(times, max_gap), (len(times) - 2, []))

    def test_a_step_between_series_does_not_count(self):
        found = self.outcome([0, 100, 200, 301, 401], 100, k=[0, 0, 0, 1, 1])
        self.assertEqual(found, (3, []))

    def test_a_gap_that_is_not_a_number_is_refused_at_once(self):
        rule = {"time": "a", "max_gap": float("nan")}
        with self.assertRaisesRegex(ValueError, "at least 0, got nan"):
            tfs.windows(at("b", 0), **rule)
        with self.assertRaisesRegex(ValueError, "at least 0, got nan"):
            tfs.from_table({"a": [1, 2], "b": [3, 4]}, at("b", 0), **rule)
