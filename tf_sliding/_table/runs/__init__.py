"""Finds where a table's series and runs begin."""
