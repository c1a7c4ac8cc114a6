"""Tests of memlint.git."""
