"""Compiles the library. These modules also run before the package is installed."""
