"""Reads the work tree, the index, a revision and the history."""
