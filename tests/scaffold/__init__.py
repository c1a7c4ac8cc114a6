"""Tests of memlint.scaffold."""
