"""Saves, restores and edits the state of an iterator, without files."""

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
    return _unpack(_our_part(tensor_pb2.TensorProto.FromString(state)))[1]


def edited(state, changes):
    """Returns `state` with other tensors under some keys. None removes a key."""
    whole = tensor_pb2.TensorProto.FromString(state)
    part = _our_part(whole)
    name, tensors = _unpack(part)
    tensors = {k: v for k, v in (tensors | changes).items() if v is not None}
    part.metadata = "@@".join([name, *tensors]).encode()
    del part.tensors[:]
    part.tensors.extend(tf.make_tensor_proto(value) for value in tensors.values())
    return whole.SerializeToString()


def _our_part(whole):
    (part,) = [p for p in whole.variant_val if b"@@format_version" in p.metadata]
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
