"""Generic helpers that import no other memlint package."""
