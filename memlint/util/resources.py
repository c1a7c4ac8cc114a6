"""Finds the schemas and rule pages, which are inside the package in a wheel and beside it in a checkout.

`importlib.resources` is not used: it cannot see files beside the package, and importing it slows every hook's start.
"""

import os
import sys
from collections.abc import Iterator
from functools import cache

from memlint.util.entry_points import get_plugin_fingerprint

_PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def _resolve_resource_path(name: str) -> str:
    packaged_path = os.path.join(_PACKAGE_DIRECTORY, name)
    return packaged_path if os.path.exists(packaged_path) else os.path.join(os.path.dirname(_PACKAGE_DIRECTORY), name)


def read_resource(name: str) -> str:
    """Return the text of the resource `name`, such as "schemas/config.schema.json"."""
    with open(_resolve_resource_path(name), encoding="utf-8") as file:
        return file.read()


def list_resources(directory: str) -> list[str]:
    return sorted(os.listdir(_resolve_resource_path(directory)))


def _iter_file_versions(directory: str) -> Iterator[str]:
    for entry in os.scandir(directory):
        if entry.is_file():
            yield f"{entry.stat().st_size}:{entry.stat().st_mtime_ns}"
        elif entry.is_dir() and entry.name not in ("__pycache__", "docs", "templates"):
            yield from _iter_file_versions(entry.path)


@cache  # A process runs the code that it started with.
def get_code_fingerprint() -> str:
    """Return a value that changes with any module, schema, rule plugin or library, even under the same version."""
    versions = {*_iter_file_versions(_PACKAGE_DIRECTORY), *_iter_file_versions(_resolve_resource_path("schemas"))}
    # Installing or upgrading a package renames an entry of its directory. The parsers' results depend on libraries.
    library_directories = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
    versions.update(str(os.stat(path).st_mtime_ns) for path in library_directories)
    return " ".join([sys.version, get_plugin_fingerprint(), *sorted(versions)])
