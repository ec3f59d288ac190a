"""Runs a dispatcher of the tf.data service, or given its address, a worker."""

import sys

import tensorflow as tf

import tf_sliding as tfs

service = tf.data.experimental.service

tfs.load()
if sys.argv[1:]:
    dispatcher, port = sys.argv[1:]
    config = service.WorkerConfig(
        dispatcher, "localhost:%port%", int(port), heartbeat_interval_ms=100
    )
    server = service.WorkerServer(config)
    print("ready", flush=True)
else:
    server = service.DispatchServer()
    print(server.target.partition("://")[2], flush=True)
server.join()
