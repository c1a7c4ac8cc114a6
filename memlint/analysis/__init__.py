"""Read-only queries and indexes over a snapshot."""
