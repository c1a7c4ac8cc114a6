"""Tests of memlint.operations."""
