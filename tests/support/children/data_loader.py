"""Prints what a PyTorch `DataLoader` gives in two epochs, or its refusal."""

import json

import numpy as np
import torch

import tf_sliding as tfs


class Shared(torch.utils.data.IterableDataset):
    def __init__(self, windows):
        self.windows = windows

    def __iter__(self):
        return self.windows.numpy_batches(4)


class Parts(Shared):
    def __iter__(self):
        worker = torch.utils.data.get_worker_info()
        part = self.windows.part(index=worker.id, count=worker.num_workers)
        return part.shuffled(epoch=self.epoch).numpy_batches(4)


def epochs(dataset, **arguments):
    loader = torch.utils.data.DataLoader(dataset, batch_size=None, **arguments)
    found = []
    try:
        for dataset.epoch in range(2):
            found.append(torch.cat(list(loader)).tolist())
    except (RuntimeError, TypeError) as error:
        return str(error)
    return found


def workers(start):
    return {"num_workers": 2, "multiprocessing_context": start, "timeout": 60}


windows = tfs.from_table(np.arange(30), tfs.at(..., 0))
results = {
    "no workers": epochs(Shared(windows.shuffled()), num_workers=0),
    "fork": epochs(Shared(windows.shuffled()), **workers("fork")),
    "spawn": epochs(Shared(windows.shuffled()), **workers("spawn")),
    "parts": epochs(Parts(windows), **workers("fork")),
}
print(json.dumps(results))
