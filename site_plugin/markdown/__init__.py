"""Renders one note as safe HTML."""
