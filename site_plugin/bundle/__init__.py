"""Turns a built chart into the files that a host serves. Each step sees only what is published."""
