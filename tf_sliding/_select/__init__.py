"""What a window holds: from a `select` and a row's fields to the ops' reads."""
