"""Prepares a stream for `SlideDataset`, and calls it."""
