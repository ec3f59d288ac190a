"""Finds the shards in a folder from Hugging Face's `save_to_disk`."""

import json
import pathlib


def shards(folder: pathlib.Path) -> list[pathlib.Path] | None:
    """Returns the shards in order, with no caches, or None for another kind of path."""
    if (splits := folder / "dataset_dict.json").is_file():
        raise ValueError(
            f"{folder} holds the splits {json.loads(splits.read_bytes())['splits']}. "
            "Pass the folder of one split."
        )
    if (state := folder / "state.json").is_file():
        listed = json.loads(state.read_bytes())
        if "_data_files" in listed:
            return [folder / shard["filename"] for shard in listed["_data_files"]]
    return None
