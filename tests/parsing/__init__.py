"""Tests of memlint.parsing."""
