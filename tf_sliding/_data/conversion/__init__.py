"""Reads, sorts and rewrites tables for `convert_to_arrow`, with optional libraries."""
