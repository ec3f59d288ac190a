"""`sample` draws as it says, by seeded statistics."""

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from tf_sliding import at

DRAWS = 400_000
LENGTHS = [2, 5, 30, 3]
KEYS = np.repeat(range(len(LENGTHS)), LENGTHS)
ROWS = np.arange(len(KEYS))


def draws(count=DRAWS, **arguments):
    # In reverse, so that weights must follow their rows through the sort.
    table = {"k": KEYS[::-1], "v": ROWS[::-1]}
    windows = tfs.from_table(table, at("v", 0), key="k", time="v")
    if "weights" in arguments:
        arguments["weights"] = arguments["weights"][::-1]
    sample = windows.sample(count, **{"seed": 0} | arguments)
    return sample.batch(count).get_single_element().numpy()


def within_series(weights):
    sums = np.bincount(KEYS, weights)[KEYS]
    return np.divide(weights, sums, out=np.zeros(len(KEYS)), where=sums > 0)


class SamplingTest(tf.test.TestCase):
    def assert_follows(self, drawn, shares):
        """Pearson's test, at four standard deviations on either side."""
        expected = len(drawn) * shares / shares.sum()
        found = np.bincount(drawn, minlength=len(shares))
        self.assertEqual(found[shares == 0].sum(), 0)
        statistic = ((found - expected)[shares > 0] ** 2 / expected[shares > 0]).sum()
        freedom = np.count_nonzero(shares) - 1
        self.assertLess(abs(statistic - freedom), 4 * np.sqrt(2 * freedom))

    def test_each_window_equally_often(self):
        self.assert_follows(draws(), np.ones(len(ROWS)))

    def test_each_series_equally_often(self):
        self.assert_follows(draws(per_series=True), within_series(np.ones(len(ROWS))))

    def test_weights_of_any_scale(self):
        weights = (ROWS % 4) * (KEYS != 1)
        for scale in (1, 1e-300, 5e307):
            self.assert_follows(draws(weights=weights * scale), weights)

    def test_weights_within_series_of_very_different_scales(self):
        weights = (ROWS % 4) * (KEYS != 1)
        drawn = draws(per_series=True, weights=weights * 1e100 ** (KEYS - 2))
        self.assert_follows(drawn, within_series(weights))

    def test_the_statistic_notices_a_small_bias(self):
        with self.assertRaises(AssertionError):
            self.assert_follows(
                draws(weights=1 + 0.04 * (ROWS % 2)), np.ones(len(ROWS))
            )

    def test_draws_are_independent_of_their_neighbours_epochs_and_seeds(self):
        first = draws()
        for other in (np.roll(first, 1), draws(epoch=1), draws(seed=1)):
            self.assert_follows(first * len(ROWS) + other, np.ones(len(ROWS) ** 2))

    def test_a_draw_depends_only_on_the_seed_the_epoch_and_its_number(self):
        self.assertAllEqual(draws(10, per_series=True), draws(99, per_series=True)[:10])
        sample = tfs.from_table(ROWS, at(..., 0)).sample(50, seed=0)
        epochs = list(sample.batch(50).repeat(2))
        self.assertAllEqual(epochs, [draws(50), draws(50, epoch=1)])
