"""Tests of memlint.engine."""
