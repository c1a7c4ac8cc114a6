"""Tests that run the examples in the documentation."""
