#!/bin/sh
PYTHONPATH=$PWD exec "$PYTHON" -B tests/bazel/check_library.py
