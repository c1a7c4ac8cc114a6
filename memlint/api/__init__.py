"""The use cases that every interface calls. The `memlint` package exports the public ones."""
