"""Ends a loop over a lazy array in the middle of a read, as its argument says."""

import os
import signal
import sys
import threading
import time

import numpy as np

import tf_sliding as tfs
from support.lazy_arrays import Chunked

reading, may_go_on = threading.Event(), threading.Event()


def on_read():
    if array.decodes.sum() >= 2:
        reading.set()
        may_go_on.wait()


def when_reading(action):
    reading.wait()
    time.sleep(0.2)
    action()


array = Chunked(np.arange(1000), (100,), on_read)
patches = tfs.patches(array, 1, memory=1600)

if sys.argv[1] == "interrupt":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt = [lambda: os.kill(os.getpid(), signal.SIGINT)]
    threading.Thread(target=when_reading, args=interrupt).start()
    try:
        list(patches.numpy_batches(10))
    except KeyboardInterrupt:
        may_go_on.set()
        print(sum(map(len, patches.numpy_batches(10))))
else:
    # TensorFlow's own thread now waits for a read that never returns.
    iterator = iter(patches.batch(100).prefetch(9))
    first = next(iterator)
    when_reading(lambda: print(len(first)))
