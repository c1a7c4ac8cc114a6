"""Tests of memlint.rules."""
