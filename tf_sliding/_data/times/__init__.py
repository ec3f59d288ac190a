"""Reads times, and finds the gaps between them."""
