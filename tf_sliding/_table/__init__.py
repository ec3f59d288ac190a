"""Prepares a table in memory for `SlideTableDataset`."""
