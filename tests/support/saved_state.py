"""Saves, restores and edits the state of an iterator, without files."""

import io

import tensorflow as tf
from tensorflow.core.framework import dataset_pb2, tensor_pb2


def save(iterator):
    state = tf.raw_ops.SerializeIterator(resource_handle=iterator._iterator_resource)
    return tf.io.serialize_tensor(state).numpy()


def restore(dataset, state):
    iterator = iter(dataset)
    tf.raw_ops.DeserializeIterator(
        resource_handle=iterator._iterator_resource,
        serialized=tf.io.parse_tensor(state, tf.variant),
    )
    return iterator


def entries(state):
    """Returns the tensors that our iterator saved, by key."""
    return _unpack(_ours(_variants(tensor_pb2.TensorProto.FromString(state))))[1]


def edited(state, changes):
    """Returns `state` with other tensors under some keys. None removes a key."""
    whole = tensor_pb2.TensorProto.FromString(state)
    parts = _variants(whole)
    part = _ours(parts)
    name, tensors = _unpack(part)
    tensors = {k: v for k, v in (tensors | changes).items() if v is not None}
    part.metadata = "@@".join([name, *tensors]).encode()
    del part.tensors[:]
    part.tensors.extend(tf.make_tensor_proto(value) for value in tensors.values())
    whole.ClearField("tensor_content")
    whole.variant_val.extend(parts)
    return whole.SerializeToString()


def _variants(vector):
    """Decodes a vector's content: all lengths as varints, then all values."""
    content, lengths = io.BytesIO(vector.tensor_content), []
    for _ in range(vector.tensor_shape.dim[0].size):
        digits = [content.read(1)[0]]
        while digits[-1] >= 128:
            digits.append(content.read(1)[0])
        lengths.append(sum(digit % 128 * 128**i for i, digit in enumerate(digits)))
    return [
        tensor_pb2.VariantTensorDataProto.FromString(content.read(n)) for n in lengths
    ]


def _ours(parts):
    (part,) = [part for part in parts if b"@@format_version" in part.metadata]
    return part


def _unpack(part):
    name, *keys = part.metadata.decode().split("@@")
    (compressed,) = part.tensors
    element = dataset_pb2.CompressedElement.FromString(
        compressed.variant_val[0].metadata
    )
    tensors = tf.raw_ops.UncompressElement(
        compressed=tf.io.parse_tensor(compressed.SerializeToString(), tf.variant),
        output_types=[component.dtype for component in element.component_metadata],
        output_shapes=[None] * len(keys),
    )
    return name, {key: t.numpy() for key, t in zip(keys, tensors, strict=True)}
