"""Repairs of notes: move, split, merge and retire. Each describes a `Relocation`, which `completion` plans."""
