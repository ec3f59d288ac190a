#!/bin/sh
PYTHONPATH=$PWD exec "$PYTHON" -B tests/package/main_job.py
