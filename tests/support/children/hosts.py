"""Trains on 2, then 4, then 3 hosts, each a process that knows only the step count."""

import concurrent.futures
import json
import multiprocessing
import sys

import tf_sliding as tfs

GLOBAL_BATCH = 24


def train(path, first_step, steps, host, hosts):
    windows = tfs.from_files(path, tfs.at(..., 0)).shuffled(seed=3)
    sequence = windows.endless(start=first_step * GLOBAL_BATCH)
    batches = sequence.part(index=host, count=hosts).batch(GLOBAL_BATCH // hosts)
    return [batch.numpy().tolist() for batch in batches.take(steps)]


seen = []
for hosts, steps in [(2, 3), (4, 5), (3, 4)]:
    # This process has run no op, so a fork is safe, and spares each host an import.
    forking = multiprocessing.get_context("fork")
    pools = [concurrent.futures.ProcessPoolExecutor(1, forking) for _ in range(hosts)]
    jobs = [
        pool.submit(train, sys.argv[1], len(seen), steps, host, hosts)
        for host, pool in enumerate(pools)
    ]
    for batches in zip(*(job.result() for job in jobs), strict=True):
        seen.append(sorted(window for batch in batches for window in batch))
    for pool in pools:
        pool.shutdown()
print(json.dumps(seen))
