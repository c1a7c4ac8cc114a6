"""Tests of memlint.reports."""
