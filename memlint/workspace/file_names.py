"""Spells file names as the layout and source tables do."""

from memlint.parsing.encoding import lowercase_preserving_length


def normalize_file_name(path: str) -> str:
    """Return `path` in lower case, with "-" for "_" and space."""
    return lowercase_preserving_length(path).replace("_", "-").replace(" ", "-")
