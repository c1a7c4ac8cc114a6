"""Defines memlint's own terms for the output that uses them."""

import re

_DEFINITIONS = {
    "canon": "Canon is what only a person may approve: principles, profile, rules in force and memlint.toml.",
    "deadman": "A deadman is a due date on an open item, which fails the check once it has passed.",
    "door": "A door is the way in which an open item was closed: resolved, rejected or expired.",
    "hot": "A hot file is one that agents read as the current state, such as NOW.md or STATUS.md.",
}
# A term in a path, such as hot.md or canon/, is the user's word.
_TERM_PATTERN = rf"(?i)(?<![\w/.-])({'|'.join(_DEFINITIONS)})s?(?![\w/]|\.\w)"


class Glossary:
    """Gives each definition once. One instance serves the output of one command."""

    def __init__(self) -> None:
        self._defined_terms: set[str] = set()

    def define_new_terms(self, text: str) -> list[str]:
        """Return the definition of each term in `text` that no earlier call defined."""
        terms = dict.fromkeys(term.lower() for term in re.findall(_TERM_PATTERN, text))
        definitions = [_DEFINITIONS[term] for term in terms if term not in self._defined_terms]
        self._defined_terms.update(terms)
        return definitions
