"""Tests of whole workflows, through real git hooks and installations."""
