"""Tests of memlint.analysis."""
