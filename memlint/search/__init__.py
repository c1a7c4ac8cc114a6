"""Ranked search of the memory, and of local transcripts."""
