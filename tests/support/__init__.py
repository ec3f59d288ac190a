"""What the tests share: oracles, pipelines, and scripts for child processes."""

import pathlib

ROOT = pathlib.Path(__file__).resolve().parents[2]
