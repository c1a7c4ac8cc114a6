"""Tests of memlint.gardener."""
