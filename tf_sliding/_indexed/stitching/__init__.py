"""From a model's outputs back to the rows: what any kind of window shares."""
