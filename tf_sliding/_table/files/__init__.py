"""Prepares tables on disk for the op, from their headers."""
