"""Keeps `theme: material` valid without Material, since MkDocs checks the name before it loads any plugin.

If Material is installed, the name must still lead to it, because other sites may use it.
"""

from importlib import import_module
from importlib.util import find_spec

# The plugin replaces the theme, so this one is only a placeholder.
theme_module = import_module("material.templates" if find_spec("material") else "site_plugin.theme")
