"""What tables and patches share: orders, draws, batches for Python and stitching."""
