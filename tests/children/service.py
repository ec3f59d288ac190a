"""Runs a dispatcher of the tf.data service, or with its address, a worker."""

import sys

import tensorflow as tf

import tf_sliding as tfs

service = tf.data.experimental.service

tfs.load()
if sys.argv[1:]:
    config = service.WorkerConfig(
        sys.argv[1], "localhost:%port%", heartbeat_interval_ms=100
    )
    server = service.WorkerServer(config)
    print("ready", flush=True)
else:
    config = service.DispatcherConfig(
        job_gc_check_interval_ms=200, worker_timeout_ms=2000
    )
    server = service.DispatchServer(config)
    print(server.target.partition("://")[2], flush=True)
server.join()
