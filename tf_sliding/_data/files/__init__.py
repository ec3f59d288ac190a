"""Reads the headers of files, and says where their values lie."""
