"""Recognizes the lines that `note split` generates. They are navigation, and state nothing about the project."""

from memlint.parsing.encoding import compile_lazy_pattern

_LINK = r"(?:\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\))"
_SUMMARY = r"[\d,]+ entr(?:y|ies) from \d{4}|index of [\d,]+ more note|details(?::|$)|read it before you work on this"
_GENERATED_LINE = compile_lazy_pattern(rf"[-*+] {_LINK} — (?:{_SUMMARY})|Split from {_LINK}\.$|#+ .* \(earlier\)$")


def is_split_pointer(line: str) -> bool:
    """Return whether `line` is a pointer to a new note, the heading above pointers, or a note's link to its source."""
    return bool(_GENERATED_LINE.match(line))
