"""From the arguments of `patches` to one call of `SlidePatchDataset`."""
