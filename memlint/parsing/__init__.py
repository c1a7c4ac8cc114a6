"""Turns one file's bytes into one Document."""
