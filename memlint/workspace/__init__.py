"""Workspaces, their immutable snapshots, and incremental queries."""
