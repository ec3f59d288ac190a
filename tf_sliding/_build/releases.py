"""The tested releases of TensorFlow. `setup.py` reads this before there is one."""

OLDEST = (2, 16)
NEWEST_TESTED = (2, 22)
TESTED = f">={OLDEST[0]}.{OLDEST[1]},<{NEWEST_TESTED[0]}.{NEWEST_TESTED[1] + 1}"
