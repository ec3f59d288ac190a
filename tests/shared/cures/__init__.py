"""Each `cure_` method draws messages, and runs what they suggest."""
