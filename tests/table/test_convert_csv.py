"""`convert_to_arrow` on CSV files as people save them."""

import itertools
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
from absl.testing import parameterized

import tf_sliding as tfs
from support.files import FilesTestCase
from tf_sliding._data.columns import series
from tf_sliding._data.conversion import column_types, engine
from tf_sliding._data.times import times

CLEAN = "k,t,v\na,2012-01-31,1.5\na,2012-02-01,-2.25\nb,2012-01-31,3\n"
DAYS = list(pd.to_datetime(["2012-01-31", "2012-02-01", "2012-01-31"]))
SERIES = {"key": "k", "time": "t"}
SAVED = {
    "clean": CLEAN,
    "comments": '# From the 5" disk\n# a, b, c\n' + CLEAN,
    "title": "Sales, 2012\n\n" + CLEAN,
    "padded_title": "Sales,,\n,,\n" + CLEAN,
    "separator_line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "last_rows_empty": CLEAN + ",,\n\n,,\n",
    "decimal_comma": CLEAN.replace(",", ";").replace(".", ","),
}


def dated(form):
    text = CLEAN
    for day in DAYS:
        text = text.replace(f"{day:%Y-%m-%d}", f'"{day:{form}}"')
    return text


class CsvTest(FilesTestCase, parameterized.TestCase):
    def csv(self, text, suffix=".csv"):
        path = self.new_path(suffix)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def converted(self, *sources, **arguments):
        paths = [self.csv(s) if isinstance(s, str | bytes) else s for s in sources]
        path = tfs.convert_to_arrow(paths, self.new_path(".arrow"), **arguments)
        return pyarrow.feather.read_table(path).to_pydict()

    @parameterized.named_parameters(SAVED.items())
    def test_gives_the_result_of_the_clean_file(self, text):
        clean = {"k": ["a", "a", "b"], "t": DAYS, "v": [1.5, -2.25, 3]}
        self.assertEqual(self.converted(text, **SERIES), clean)
        days = [f"{day:%Y-%m-%d}" for day in DAYS]
        self.assertEqual(self.converted(text), clean | {"t": days})

    def test_times_that_float64_would_merge_are_refused(self):
        text = "t\n1700000000.123456789\n{}\n1.0\n1\n"
        with self.assertRaisesRegex(ValueError, "'t' .* cannot tell"):
            self.converted(text.format("1700000000.123456788"), time="t")
        for other in ("1700000000.123456789", "1700000000.223456789"):
            self.assertLen(self.converted(text.format(other), time="t")["t"], 4)

    def test_thousands_of_columns(self):
        names = [f"c{i}" for i in range(4000)]
        row = ",".join(["0.1234567890123456"] * len(names))
        found = self.converted("\n".join([",".join(names), *[row] * 100]))
        self.assertEqual(found, dict.fromkeys(names, [0.1234567890123456] * 100))

    @parameterized.parameters(
        "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%m/%d/%Y %I:%M %p"
    )
    def test_dates_that_can_be_read_one_way(self, form):
        self.assertEqual(self.converted(dated(form), **SERIES)["t"], DAYS)

    def test_a_later_file_settles_the_order_of_day_and_month(self):
        found = self.converted("t\n01/02/2012\n", "t\n13/02/2012\n", time="t")
        self.assertEqual(found["t"], list(pd.to_datetime(["2012-02-01", "2012-02-13"])))

    @parameterized.parameters(
        (["1.1", "1.10"],), (["F", "T"],), (["NA", "ZA"],), (["01234", "91234"],)
    )
    def test_keys_stay_as_written(self, keys):
        found = self.converted(*(f"k,v\n{key},1\n" for key in keys), key="k")
        self.assertEqual(found["k"], keys)

    def test_keys_that_are_written_as_integers_sort_as_integers(self):
        self.assertEqual(self.converted("k\n10\n-1\n9\n", key="k")["k"], [-1, 9, 10])

    def test_apostrophes_and_hashes_are_text(self):
        found = self.converted("k,v\n'a,1\n#b,2\nc',3\n")
        self.assertEqual(found, {"k": ["'a", "#b", "c'"], "v": [1, 2, 3]})

    def test_names_stay_as_written(self):
        for names in (["PAR1", "T", "t", "NA", "a'); --", "[*]"], ["0", "1"]):
            text = f"{','.join(names)}\n{','.join('7' * len(names))}\n"
            self.assertEqual(self.converted(text), {name: [7] for name in names})
        self.assertEqual(list(self.converted("day,1,2\n5,6,7\n")), ["day", "1", "2"])

    def test_a_long_line(self):
        self.assertEqual(self.converted(f"k,v\n{'a' * 200_000},1\n")["v"], [1])

    def test_types_and_rows_hold_across_batches(self):
        with mock.patch.object(engine, "rows_per_batch", return_value=1):
            found = self.converted("k,v\n" + "1,1\n" * 5000 + "01,0.5\n", key="k")
        self.assertEqual(found, {"k": ["01"] + ["1"] * 5000, "v": [0.5] + [1] * 5000})

    def test_a_path_is_no_pattern(self):
        (self.folder / "a1'.csv").write_text("v\n1\n")
        (path := self.folder / "a[1]*'.csv").write_text("v\n2\n")
        self.assertEqual(self.converted(path), {"v": [2]})

    def test_files_may_differ_in_layout_and_add_columns(self):
        found = self.converted("a,b\n1,x\n", "Title\nc;b;a\ntrue;2;0.5\n", "a,b\n3,4\n")
        self.assertEqual(
            found, {"a": [1, 0.5, 3], "b": ["x", "2", "4"], "c": [None, True, None]}
        )

    def test_empty_cells_are_counted(self):
        text = "k,a,b\n1,0.5,\n,,\n1,1.5,2.5\n,,\n"
        with self.assertWarnsRegex(UserWarning, "NaN: 1 in 'a', 2 in 'b'"):
            self.assertAllEqual(self.converted(text)["a"], [0.5, np.nan, 1.5])
        with self.assertWarnsRegex(UserWarning, "NaN: 1 in 'b'"):
            self.assertAllEqual(self.converted(text, key="k")["a"], [0.5, 1.5])
        with self.assertWarnsRegex(UserWarning, r"NaN: 2 in 'b'\.$"):
            self.converted(text, columns="b")

    def test_a_comma_that_may_group_thousands_is_not_guessed_at(self):
        self.assertEqual(self.converted("k;v\na;1,234\n")["v"], ["1,234"])

    @parameterized.parameters(
        (CLEAN + "b,1\n" + CLEAN[6:], "Line: 5 Original Line: b,1 "),
        (CLEAN + "b,1,2,3\n", "Line: 5 Original Line: b,1,2,3 "),
        (CLEAN + "  \n" + CLEAN[6:], "Line: 5"),
        (CLEAN.replace("\n", "\r\n", 2), "line ends"),
        (CLEAN[6:], "no header"),
        (CLEAN.replace("v", "t"), "Several columns are called 't'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("k,t\na,01/02/2012\n", "'01/02/2012', and is ambiguous"),
        ("k,t\na,31/01/12\n", "four digits"),
        ("k,t\na,31/01/2012\na,01/31/2012\n", "no other format fits"),
        ("", "empty"),
    )
    def test_errors_name_the_file_and_the_cause(self, text, cause):
        with self.assertRaisesRegex(ValueError, f"{(path := self.csv(text))}.*{cause}"):
            self.converted(path, **SERIES)

    def test_a_bad_file_is_named_among_good_ones(self):
        with self.assertRaisesRegex(ValueError, f"{(bad := self.csv(CLEAN + 'b'))} as"):
            self.converted(CLEAN, bad, CLEAN)

    @parameterized.parameters(("zstd", ".csv.zst"), ("gzip", ".csv.gz"))
    def test_a_compressed_file_is_whole_or_refused(self, codec, suffix):
        text = "v\n" + "".join(f"{i}\n" for i in range(100_000))
        packed = pa.compress(text.encode(), codec, asbytes=True)
        self.assertLen(self.converted(self.csv(packed, suffix))["v"], 100_000)
        with self.assertRaisesRegex(ValueError, "Truncated|Unexpected end"):
            self.converted(self.csv(packed[: len(packed) * 3 // 4], suffix))

    def test_times_in_bulk_are_those_of_from_table(self):
        def outcome(parse, *arguments):
            try:
                return parse(*arguments).to_pylist()
            except ValueError:
                return None

        def one_by_one(texts, with_offsets):
            column = times.parse(series.read("t", texts))
            if (column.wall_clock is not None) != with_offsets:
                raise ValueError
            return pa.array(column.values).cast(pa.timestamp("ns"))

        for *parts, with_offsets in itertools.product(
            ["2012-02-29", "2013-02-29", "1969-12-31", "2300-01-01", "20120229"],
            ["", "T06", " 06:30", "T24:00", "T06:30:60", "T06:30:01.5", "T06.5",
             "T06:30:01.123456789", "T06:30:01."],
            ["", "Z", "+01", "-0130", "+01:30", "+24:00"],
            [False, True],
        ):  # fmt: skip
            texts = pa.array(["".join(parts)], pa.large_string())
            self.assertEqual(
                outcome(column_types.parse_times, "t", texts, with_offsets),
                outcome(one_by_one, texts, with_offsets),
                texts[0],
            )
