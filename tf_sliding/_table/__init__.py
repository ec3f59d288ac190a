"""Prepares a table for `SlideTableDatasetV2`, and calls it."""
