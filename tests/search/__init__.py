"""Tests of memlint.search."""
