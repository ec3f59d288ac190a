"""Prints what the functions of some SavedModels give, in a process with no dataset."""

import json
import sys

import tensorflow as tf

import tf_sliding as tfs
from support.elements import outcomes

tfs.load()
found = {}
for folder, names in json.loads(sys.argv[1]).items():
    model = tf.saved_model.load(folder)
    found |= {name: outcomes(getattr(model, name)()) for name in names}
print(json.dumps(found, default=bytes.decode))
