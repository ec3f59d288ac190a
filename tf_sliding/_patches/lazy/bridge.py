"""Answers the calls of cc/kernels/patch/block_source.cc."""

import atexit
import ctypes
import functools
import traceback
import uuid
import weakref
from typing import Any

import tensorflow as tf

from tf_sliding._patches.lazy import arrays
from tf_sliding._patches.lazy.reader import ENDING, Job, Reader
from tf_sliding._runtime import loader

_OPEN, _READ, _CLOSE = range(3)
# How long the end of the process waits for a read that may never return.
_PATIENCE_SECONDS = 5


class _Visits(ctypes.Structure):
    _fields_ = (
        ("epoch", ctypes.c_int64),
        ("position", ctypes.c_int64),
        ("count", ctypes.c_int64),
        ("patches", ctypes.c_void_p),
        ("num_blocks", ctypes.c_int64),
        ("blocks", ctypes.c_void_p),
        ("error", ctypes.c_char_p),
    )


_jobs: weakref.WeakValueDictionary[bytes, Job] = weakref.WeakValueDictionary()
# A graph may make its dataset at any later time.
_jobs_in_graphs: list[Job] = []
# By the kernel's line: its reader, and what its last answer points to.
_readers: dict[int, Reader] = {}
_answers: dict[int, Any] = {}


def register(job: Job) -> str:
    """Returns the op's `blocks_id`. The caller keeps `job` until the op is called."""
    _listen()
    name = uuid.uuid4().hex
    _jobs[name.encode()] = job
    if not tf.executing_eagerly():
        _jobs_in_graphs.append(job)
    return name


def _answer(request: int, line: int, name: bytes, order: int, address: int) -> None:
    if request == _CLOSE:
        _answers.pop(line, None)
        if reader := _readers.pop(line, None):
            reader.close()
        return
    visits = _Visits.from_address(address)
    try:
        if line not in _readers:
            _readers[line] = Reader(_jobs[name])
        if request == _READ:
            answer = _readers[line].read(order, visits.epoch, visits.position)
            patches, blocks = _answers[line] = answer
            visits.patches, visits.blocks = patches.ctypes.data, blocks.ctypes.data
            visits.num_blocks, visits.count = len(blocks), len(patches)
    except KeyboardInterrupt:
        pass  # The kernel finds no answer, and sends the signal again.
    except BaseException as error:
        message = f"A lazy array could not be read: {error!r}\n{traceback.format_exc()}"
        visits.error = _answers[line] = message.encode(errors="replace")


_CALLBACK = ctypes.CFUNCTYPE(
    None, ctypes.c_int, ctypes.c_int64, ctypes.c_char_p, *[ctypes.c_void_p] * 2
)(_answer)


@functools.cache
def _listen() -> None:
    loader.functions().TfSlidingSetBlockCallback(_CALLBACK)
    # This runs before the handlers of the arrays' libraries, which came first.
    atexit.register(_end)


def _end() -> None:
    ENDING.set()
    loader.functions().TfSlidingSetBlockCallback(None)
    # A thread that is stopped inside h5py keeps a lock that the exit needs.
    arrays.LOCK.acquire(timeout=_PATIENCE_SECONDS)
