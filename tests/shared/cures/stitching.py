"""Cures for positions and stitching."""

import numpy as np

import tf_sliding as tfs
from shared.cures.base import Cures, argument, found, value_of
from tf_sliding import at


class StitchingCures(Cures):
    def cure_positions_and_stitching(self):
        windows = tfs.from_table(np.arange(3), at(..., [0, 1]))
        message = self.drawn_by("no position", windows.positions, 2)
        self.assertEqual(
            windows.positions(2, **argument("outside", message)).tolist(), [2, -1]
        )
        message = self.drawn_by(
            "cannot hold", windows.stitch, np.array([7, 8]), 0, reduce="max"
        )
        stitched = windows.stitch(
            np.array([7, 8]), 0, reduce="max", **argument("fill", message)
        )
        self.assertEqual(stitched.tolist(), [7, 8, 0])
        outputs = np.array([[0, 0, 2], [0, 0, 4]])
        message = self.drawn_by("one vector", windows.stitch, outputs, [0, 1])
        cured = value_of(found(r"outputs\[.*\]", message), outputs=outputs)
        self.assertEqual(windows.stitch(cured, [0, 1])[:, 2].tolist(), [2, 3, 4])
