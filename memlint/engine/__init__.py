"""Registers and runs rules, and compares their findings with a baseline."""
