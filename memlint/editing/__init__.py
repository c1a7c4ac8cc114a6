"""Computes text and JSON edits that preserve the format of a file."""
