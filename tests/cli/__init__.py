"""Tests of memlint.cli."""
