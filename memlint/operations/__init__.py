"""Writes to the memory, in the style that each file already has."""
