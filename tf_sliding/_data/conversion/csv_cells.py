"""Finds the one way to read all the cells of a CSV column."""

import functools
from collections.abc import Callable
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from tf_sliding._data.conversion import engine
from tf_sliding._data.times import date_columns, times

_MISSING = pa.array(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"])
_NO_TEXT = pa.scalar(None, pa.string())
# In 1,234 the comma may as well group thousands.
_DECIMAL_COMMA = r",(\d\d?|\d{4,})$|^-?(0|\d{4,}),"


class Column:
    """Keeps the readings that fit every cell so far, with the best one first."""

    def __init__(self, name: str, is_key: bool, is_time: bool) -> None:
        self.name, self.filled = name, 0
        self._is_key, self._is_time = is_key, is_time
        self._readings: list[Callable[[Any], Any]] = []
        self._first: Any = None
        self._has_decimal_comma, self._misfit = False, ""

    def see(self, texts: Any) -> None:
        """Drops the readings that some of these cells rule out."""
        self.filled += len(texts) - texts.null_count
        if not len(cells := self._without_marks(texts).drop_null()):
            return
        if self._first is None:
            self._first = pa.array(cells[:1].to_pylist())
            self._readings = self._candidates(cells[0].as_py())
        for reading in list(self._readings):
            try:
                # Arrow goes on after a cell that fails, which is slow.
                reading(cells[:1])
                reading(cells)
            except (ValueError, duckdb.InvalidInputException) as error:
                self._readings.remove(reading)
                self._misfit = str(error).split(" according")[0]
        if self._is_time and self._readings[:1] == [_floats]:
            # Shorter cells with one value are only spelt in two ways.
            long = cells.filter(pc.greater(pc.binary_length(cells), 16)).unique()
            if len(_floats(long).unique()) < len(long):
                raise ValueError(
                    f"Column {self.name!r} becomes float64, which cannot tell numbers "
                    f"such as {long[0]} from their neighbours. Write it as int64."
                )
        if _decimal_commas in self._readings and not self._has_decimal_comma:
            found = pc.match_substring_regex(cells, _DECIMAL_COMMA)
            self._has_decimal_comma = pc.any(found).as_py()

    def field(self) -> Any:
        """Returns the name and the type, once all cells have been seen."""
        if self._first is None:
            return pa.field(self.name, pa.null())
        if _decimal_commas in self._readings and not self._has_decimal_comma:
            self._readings.remove(_decimal_commas)
        found = f"Column {self.name!r} starts with {self._first[0].as_py()!r}"
        if not self._readings:
            raise ValueError(
                f"{found}, which is not ISO 8601, and no other format fits all its "
                f"times. {self._misfit}"
            )
        if sum(isinstance(each, functools.partial) for each in self._readings) > 1:
            raise ValueError(
                f"{found}, and is ambiguous: the day or the month may come first"
            )
        return pa.field(self.name, self._readings[0](self._first).type)

    def read(self, texts: Any) -> Any:
        """Returns the values of some cells."""
        if self._first is None:
            return pa.nulls(len(texts))
        return self._readings[0](self._without_marks(texts))

    def _candidates(self, first: str) -> list[Callable[[Any], Any]]:
        if self._is_key:
            return [_integers_as_written, _text]
        if not self._is_time:
            return [_integers, _floats, _booleans, _decimal_commas, _text]
        if times.parse_iso(first.strip()):
            return [_integers, _floats, trimmed]
        dates = (functools.partial(_dates, each) for each in date_columns.DATES)
        return [_integers, _floats, _decimal_commas, *dates]

    def _without_marks(self, texts: Any) -> Any:
        if self._is_key:
            return texts
        is_missing = pc.is_in(pc.ascii_trim_whitespace(texts), _MISSING)
        return pc.if_else(is_missing, _NO_TEXT, texts)


def trimmed(texts: Any) -> Any:
    """Returns cells without the spaces around them. One of only spaces is empty."""
    texts = pc.ascii_trim_whitespace(texts)
    return pc.if_else(pc.equal(texts, ""), _NO_TEXT, texts)


def _text(texts: Any) -> Any:
    return texts


def _cast_to(kind: Any) -> Callable[[Any], Any]:
    return lambda texts: pc.ascii_trim_whitespace(texts).cast(kind)


_integers, _floats, _booleans = map(_cast_to, (pa.int64(), pa.float64(), pa.bool_()))


def _integers_as_written(texts: Any) -> Any:
    if not (numbers := _integers(texts)).cast(pa.string()).equals(texts):
        raise ValueError("As numbers, keys such as 007 and 7 would be one.")
    return numbers


def _decimal_commas(texts: Any) -> Any:
    # A point would group thousands here, so it is made to fail.
    return _floats(
        pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
    )


def _dates(dates: list[str], texts: Any) -> Any:
    """Returns times in some formats as ISO 8601 text."""
    # DuckDB would take 31/01/12 for a day of the first century.
    if not pc.all(pc.match_substring_regex(texts, r"^[^:]*\d{4}"), min_count=0).as_py():
        raise ValueError("A date needs a year of four digits")
    formats = [date + clock for clock in date_columns.CLOCKS for date in dates]
    with engine.connect() as db:
        db.register("cells", pa.table({"cell": texts}))
        query = "SELECT strptime(cell, ?)::VARCHAR FROM cells"
        return db.sql(query, params=[formats]).to_arrow_table()[0].combine_chunks()
