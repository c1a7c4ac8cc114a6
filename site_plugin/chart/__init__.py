"""Renders the published part of a snapshot as pages, independently of MkDocs."""
