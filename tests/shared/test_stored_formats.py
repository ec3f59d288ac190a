"""What earlier releases stored still opens."""

import contextlib
import json
import tempfile

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support import saved_state, stored_formats, stored_options
from support.processes import only_on_linux, run_child
from support.stored_formats import NAMES, SAVED_AFTER, as_json, make

FOLDERS = {
    stored_formats.STORED / name: each for name, each in stored_formats.FOLDERS.items()
}


def expected(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


# The stored graphs name their files by way of /proc.
@only_on_linux
class StoredFormatsTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(stored_formats.STORED))

    def test_a_converted_file(self):
        windows = tfs.from_files(
            "converted.arrow", tfs.at("units", [0, 1]), key="shop", time="day"
        )
        pairs = next(windows.numpy_batches(9))
        self.assertAllEqual(pairs, [[1, 2], [2, 3], [4, 5], [5, 6]])

    def test_checkpoints(self):
        for folder, names in FOLDERS.items():
            for name in names:
                iterator = iter(make(name))
                tf.train.Checkpoint(iterator=iterator).read(
                    str(folder / name)
                ).assert_consumed()
                self.assertEqual(
                    as_json(iterator), expected(folder, name)[SAVED_AFTER:]
                )

    def test_checkpoints_of_a_stock_batch_after_options(self):
        sample = self.enterContext(np.load(stored_options.SAMPLE))
        for name in stored_options.NAMES:
            batches = json.loads(sample[name].item())
            for position in range(len(batches) + 2):
                state = sample[f"{name} {position}"].tobytes()
                # What a restored iterator saves must restore too.
                for _ in range(2):
                    iterator = saved_state.restore(stored_options.make(name), state)
                    state = saved_state.save(iterator)
                    self.assertEqual(as_json(iterator), batches[position:])

    def test_graphs(self):
        tfs.load()
        for folder, names in FOLDERS.items():
            for name in names:
                variant = tf.raw_ops.DatasetFromGraph(
                    graph_def=(folder / f"{name}.graph").read_bytes()
                )
                dataset = tf.data.experimental.from_variant(
                    variant, make(name).element_spec
                )
                self.assertEqual(as_json(dataset), expected(folder, name))

    def test_saved_models_in_a_new_process(self):
        models = {
            str(folder / "saved_model"): names for folder, names in FOLDERS.items()
        }
        self.assertEqual(
            run_child("saved_model.py", json.dumps(models)),
            {
                name: expected(folder, name)
                for folder, names in FOLDERS.items()
                for name in names
            },
        )

    def test_eager_datasets_in_a_new_saved_model(self):
        module, folder = tf.Module(), self.enterContext(tempfile.TemporaryDirectory())

        def add(name, dataset):
            setattr(module, f"{name}_dataset", dataset)
            setattr(module, name, tf.function(lambda: dataset, input_signature=[]))

        for name in NAMES:
            add(name, make(name))
        tf.saved_model.save(module, folder)
        self.assertEqual(
            run_child("saved_model.py", json.dumps({folder: NAMES})),
            {name: as_json(make(name)) for name in NAMES},
        )
