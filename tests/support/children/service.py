"""Runs a dispatcher of the tf.data service, with a journal, or a worker."""

import sys

import tensorflow as tf

import tf_sliding as tfs

service = tf.data.experimental.service

tfs.load()
role, port, argument = sys.argv[1:]
if role == "worker":
    config = service.WorkerConfig(
        argument, "localhost:%port%", int(port), heartbeat_interval_ms=100
    )
    server = service.WorkerServer(config)
else:
    server = service.DispatchServer(
        service.DispatcherConfig(int(port), work_dir=argument, fault_tolerant_mode=True)
    )
print("ready", flush=True)
server.join()
