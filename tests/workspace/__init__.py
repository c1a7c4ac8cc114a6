"""Tests of memlint.workspace."""
