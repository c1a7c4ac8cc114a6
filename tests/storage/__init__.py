"""Tests of memlint.storage."""
