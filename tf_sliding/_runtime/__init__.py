"""Loading, the fused `batch`, checks of arguments and private TensorFlow imports."""
