"""Times memlint beside its peers. See README.md for the method."""
