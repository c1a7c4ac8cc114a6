"""Tests of memlint.gate."""
