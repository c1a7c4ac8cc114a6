"""Selects the config that a change is checked with."""

from memlint.config import Config, read_config
from memlint.engine.runner import validate_rules
from memlint.git.project_root import CONFIG_FILE
from memlint.git.tree import Tree
from memlint.util.errors import MemlintError


def read_config_if_valid(tree: Tree) -> Config | None:
    """Return the config of `tree`, or None if missing or invalid, which must not block the commit that fixes it."""
    try:
        return validate_rules(read_config(tree)) if CONFIG_FILE in tree.files else None
    except MemlintError:
        return None


def select_gate_config(before: Tree, after: Tree) -> Config:
    """Return the config of `before` if it is valid, so that a change cannot disable its own checks."""
    new_config = validate_rules(read_config(after))
    if before.files.get(CONFIG_FILE) == after.files.get(CONFIG_FILE):
        return new_config
    return read_config_if_valid(before) or new_config
