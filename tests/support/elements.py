"""Makes small datasets, and reads them as Python values."""

import itertools

import tensorflow as tf

Dataset = tf.data.Dataset
ERROR = "error"


def plain(element):
    """Returns an element as Python values that compare exactly."""

    def convert(leaf):
        if isinstance(leaf, tf.SparseTensor):
            parts = (leaf.indices, leaf.values, leaf.dense_shape)
            return [part.numpy().tolist() for part in parts]
        if isinstance(leaf, tf.RaggedTensor):
            return leaf.to_list()
        if leaf is None:
            return None
        value = leaf.numpy()
        return value if isinstance(value, bytes) else value.tolist()

    return tf.nest.map_structure(convert, element)


def read(dataset):
    return [plain(element) for element in dataset]


def outcomes(iterable, count=None, messages=False):
    """Returns the next elements, with `ERROR` or its message for each error."""
    iterator, found = iter(iterable), []
    for _ in range(count) if count is not None else itertools.count():
        try:
            found.append(plain(next(iterator)))
        except StopIteration:
            break
        except tf.errors.InvalidArgumentError as error:
            found.append(error.message.split("}} ", 1)[-1] if messages else ERROR)
    return found


def failing_at(dataset, positions):
    """Returns `dataset` with an error in place of the elements at `positions`."""
    positions = tf.constant(list(positions), tf.int64)

    def check(index, element):
        factor = tf.where(tf.reduce_any(index == positions), float("nan"), 1.0)
        # The element depends on the check, so that no rewrite can drop it.
        checked = tf.debugging.check_numerics(factor, "lost row")
        return tf.cond(checked > 0, lambda: element, lambda: element)

    return dataset.enumerate().map(check)


def in_chunks(rows, lengths):
    """Cuts a nest of arrays into chunks of these lengths, and one of the rest."""
    total = len(tf.nest.flatten(rows)[0])
    ends = [min(end, total) for end in itertools.accumulate(lengths)] + [total]
    bounds = tf.constant(list(itertools.pairwise([0, *ends])), tf.int64)
    tensors = tf.nest.map_structure(tf.constant, rows)
    return Dataset.from_tensor_slices(bounds).map(
        lambda b: tf.nest.map_structure(lambda t: t[b[0] : b[1]], tensors)
    )


def rows_or_chunks(rows, chunked, lengths):
    return in_chunks(rows, lengths) if chunked else Dataset.from_tensor_slices(rows)


def idiom(rows, size, shift=1, stride=1, drop_remainder=True):
    """The windows as TensorFlow recommends making them."""
    nested = rows.window(size, shift, stride, drop_remainder)
    return nested.flat_map(
        lambda *parts: Dataset.zip(parts[0] if len(parts) == 1 else parts).batch(size)
    )


def stock_batch(dataset, *args, **kwargs):
    return Dataset.batch(dataset, *args, **kwargs)


def with_options(dataset, symbolic=False, optimize=True):
    options = tf.data.Options()
    options.experimental_symbolic_checkpoint = symbolic
    if not optimize:
        options.autotune.enabled = False
        options.experimental_optimization.apply_default_optimizations = False
    return dataset.with_options(options)
