"""Chooses among a table's windows."""
