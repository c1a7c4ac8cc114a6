"""Tests of memlint.api."""
