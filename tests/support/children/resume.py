"""Checkpoints every pipeline and reads on until killed, or restores them all."""

import json
import sys
import time

import tensorflow as tf

from support import pipelines
from support.elements import outcomes, with_options

action, folder = sys.argv[1:]
# Deleting an old iterator may wait up to a minute for its autotuner to wake.
iterators = {
    f"{name}:{symbolic}": iter(with_options(make(), symbolic, optimize=False))
    for name, make in pipelines.ALL.items()
    for symbolic in (False, True)
}
checkpoint = tf.train.Checkpoint(iterators=list(iterators.values()))


def take(count):
    return {
        name: list(map(repr, outcomes(it, count))) for name, it in iterators.items()
    }


if action == "save":
    taken = take(2)
    checkpoint.write(f"{folder}/state")
    take(1)
    print(json.dumps(taken), flush=True)
    time.sleep(300)
else:
    checkpoint.read(f"{folder}/state").assert_consumed()
    print(json.dumps(take(None)))
