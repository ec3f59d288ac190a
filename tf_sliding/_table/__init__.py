"""Prepares a table for `SlideTableDataset`, and calls it."""
