"""The chart: an MkDocs plugin that shows a memory repo."""
