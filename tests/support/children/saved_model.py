"""Prints what the functions of a SavedModel give, in a process with no dataset."""

import json
import sys

import tensorflow as tf

import tf_sliding as tfs
from support.elements import outcomes

folder, *names = sys.argv[1:]
tfs.load()
model = tf.saved_model.load(folder)
print(
    json.dumps(
        {name: outcomes(getattr(model, name)()) for name in names}, default=bytes.decode
    )
)
