"""Tests of memlint.hooks."""
