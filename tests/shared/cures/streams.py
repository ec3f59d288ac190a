"""Cures for streams."""

import warnings

import tensorflow as tf

import tf_sliding as tfs
from shared.cures.base import PAIRS, Cures, argument, found, last_code, value_of
from support.elements import Dataset, read
from tf_sliding import at


class StreamCures(Cures):
    def cure_streams(self):
        def slid(rows, *arguments, **keywords):
            return rows.apply(tfs.windows(*arguments, **keywords))

        episodes = Dataset.range(2, 4).map(
            lambda n: {"steps": Dataset.range(n).map(lambda i: {"v": i})}
        )
        message = self.drawn_by("nested dataset", slid, episodes, at(("steps", "v"), 0))
        with warnings.catch_warnings(action="ignore"):  # AutoGraph finds no source.
            cured = value_of(last_code(message), dataset=episodes, select=PAIRS)
        self.assertEqual(read(cured), [[0, 1], [0, 1], [1, 2]])

        clips = Dataset.from_tensors({"v": [1, 2], "label": 7})
        select = (PAIRS, tfs.static("label"))
        message = self.drawn_by("Pass that", slid, clips, select)
        self.assertEqual(
            read(slid(clips, select, **argument("chunked", message))), [([1, 2], 7)]
        )
        self.assert_gives([7], slid, clips, value_of(found(r"at\('.*\)", message)))

        log = Dataset.from_tensors({"k": [0, 1, 0], "v": [1, 7, 2]})
        keys = {"key": "k", "open_keys": 2}
        message = self.drawn_by(
            "continues past", slid, log, PAIRS, chunked="runs", **keys
        )
        self.assert_gives(
            [[1, 2]], slid, log, PAIRS, **keys, **argument("chunked", message)
        )

        ragged = Dataset.from_tensors(tf.ragged.constant([[1]]))
        message = self.drawn_by("does not fit", slid, ragged, at(..., [1], pad=5))
        for index, expected in [(-2, [[[[1]]]]), (-1, [[[[]]]])]:
            select = at(..., [1], **argument("pad", message, index))
            self.assertEqual(read(slid(ragged, select)), expected)

        self.drawn_by(
            "Pad them",
            tfs.sliding_window_batch,
            2,
            drop_remainder=False,
            shuffle_rows=9,
        )
        padded = slid(Dataset.range(2), at(..., range(2), pad=-1), shuffle_rows=9)
        self.assertCountEqual(read(padded), [[0, 1], [1, -1]])
