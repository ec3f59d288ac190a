"""Each `cure_` function is a case: it draws messages, and runs what they suggest."""
