"""Reads arrays in blocks, through their own library, if they exceed `memory`."""
