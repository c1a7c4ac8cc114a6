"""The one failure that the runner reports without a traceback."""


class BenchmarkError(Exception):
    """A figure could not be measured, or would not mean what it says."""
