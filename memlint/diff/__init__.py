"""Compares two versions of a memory file, record by record."""
