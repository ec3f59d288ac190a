"""A shuffled table resumes under any stock transformations."""

import hypothesis
import numpy as np
import tensorflow as tf
from absl.testing import parameterized
from hypothesis import strategies as st

import tf_sliding as tfs
from support import saved_state
from support.elements import Dataset, outcomes, stock_batch, with_options

ROWS, POSITIONS = 7, 14


@tf.autograph.experimental.do_not_convert
def digest(values):
    """Makes a batch one number that depends on its order, so that steps chain."""
    return tf.reduce_sum(values * (tf.range(1, 9 * tf.size(values, tf.int64), 9))) % 997


STEPS = {
    "map": lambda d: d.map(lambda x: x + 1),
    "parallel map": lambda d: d.map(lambda x: x + 1, 2),
    "filter": lambda d: d.filter(lambda x: x % 5 != 3),
    "batch": lambda d: stock_batch(d, 3).map(digest),
    "own batch": lambda d: d.batch(2).map(digest),
    "padded_batch": lambda d: d.padded_batch(4).map(digest),
    "take": lambda d: d.take(5),
    "prefetch": lambda d: d.prefetch(2),
    "repeat twice": lambda d: d.repeat(2),
    "repeat": lambda d: d.repeat(),
}


def table():
    return tfs.from_table(np.arange(ROWS), tfs.at(..., 0)).shuffled(1, epoch=0)


def chain(names):
    dataset = table()
    for name in names:
        dataset = STEPS[name](dataset)
    return dataset


class EpochsTest(tf.test.TestCase, parameterized.TestCase):
    def assert_resumes(self, make, symbolic, positions=range(POSITIONS)):
        """Restores each state into a dataset of its own, as a new process would."""
        iterator = iter(with_options(make(), symbolic))
        states, expected = [], []
        for _ in range(POSITIONS):
            states.append(saved_state.save(iterator))
            expected += outcomes(iterator, 1)
        expected += outcomes(iterator, POSITIONS)
        for position in positions:
            state = states[position]
            restored = saved_state.restore(with_options(make(), symbolic), state)
            if position % 2:
                state = saved_state.save(restored)
                restored = saved_state.restore(with_options(make(), symbolic), state)
            self.assertEqual(
                outcomes(restored, POSITIONS), expected[position:][:POSITIONS], position
            )

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 2)
    @hypothesis.given(
        st.lists(st.sampled_from(list(STEPS)), max_size=4),
        st.lists(st.sampled_from(list(STEPS)), max_size=2),
        st.booleans(),
        # Each position costs a new trace and a new optimisation of the chain.
        st.sets(st.integers(0, POSITIONS - 1), min_size=3, max_size=3),
    )
    def test_random_chains(self, inner, outer, symbolic, positions):
        self.assert_resumes(
            lambda: chain([*inner, "repeat", *outer]), symbolic, positions
        )

    @parameterized.parameters(
        (["filter", "batch", "repeat"], False),
        (["filter", "batch", "repeat"], True),
        (["padded_batch", "repeat", "prefetch"], False),
        (["batch", "repeat twice", "repeat"], True),
        (["repeat twice", "batch", "repeat"], False),
        (["repeat twice", "prefetch", "repeat"], False),
        (["repeat", "take", "batch", "repeat"], True),
    )
    def test_hard_chains_at_every_position(self, names, symbolic):
        self.assert_resumes(lambda: chain(names), symbolic)

    def test_a_table_that_is_used_twice_or_not_yet(self):
        def zipped():
            windows = table()
            return stock_batch(Dataset.zip(windows, windows), 3).repeat()

        def joined():
            windows = table()
            return windows.take(2).concatenate(windows).repeat()

        def built_inside():
            return Dataset.range(9).flat_map(lambda _: chain(["batch", "repeat twice"]))

        def later():
            return Dataset.range(3).concatenate(table()).repeat()

        for make in (zipped, joined, built_inside, later):
            with self.subTest(make.__name__):
                self.assert_resumes(make, symbolic=False)

    def test_restoring_into_the_same_dataset(self):
        dataset = chain(["batch", "repeat"])
        iterator = iter(dataset)
        outcomes(iterator, 6)
        state = saved_state.save(iterator)
        expected = outcomes(iterator, 9)
        del iterator
        self.assertEqual(outcomes(saved_state.restore(dataset, state), 9), expected)

    def test_passes_count_as_iterators_do(self):
        windows = table()
        epochs = [outcomes(windows) for _ in range(5)]
        batches = outcomes(stock_batch(table(), ROWS).repeat(3))
        self.assertEqual(batches, epochs[:3])
        # `repeat(2)` makes a third iterator, which it does not read.
        nested = outcomes(table().batch(ROWS).repeat(2).repeat(2))
        self.assertEqual(nested, epochs[:2] + epochs[3:])

    def test_derived_epochs_differ_between_passes_and_pipelines(self):
        windows = tfs.from_table(np.arange(30), tfs.at(..., 0)).shuffled(0, epoch=0)
        dataset = stock_batch(windows, 30).repeat(2).repeat(3).repeat(2)
        orders = outcomes(dataset) + outcomes(dataset)
        self.assertLen(set(map(tuple, orders)), 24)
