"""`sliding_window_batch`, in a module named as TensorFlow 1's was."""

from tf_sliding._stream.sliding_window_batch import sliding_window_batch

__all__ = ["sliding_window_batch"]
