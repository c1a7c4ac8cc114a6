"""Checks what the memory says against the code, the manifests and their history."""
