"""Converts a file while the disk seems full, and then dies halfway through another."""

import json
import os
import pathlib
import resource
import signal
import sys

import tf_sliding as tfs

source, target = map(pathlib.Path, sys.argv[1:])
resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, 2**16))
try:
    tfs.convert_to_arrow(source, target, key="k")
except OSError as error:
    left = sorted(path.name for path in target.parent.iterdir())
    print(json.dumps([error.strerror, left]), flush=True)

# The system now kills the process at the write that passes the limit.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
tfs.convert_to_arrow(source, target, key="k")
os._exit(0)
