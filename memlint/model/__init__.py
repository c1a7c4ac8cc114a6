"""Immutable records and enums, without I/O."""
