"""The test suite. Its packages mirror those of the source."""
