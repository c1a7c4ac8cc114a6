"""Finds the installed rule plugins. It reads the metadata files itself, since importlib.metadata is slow to import."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

RULES_GROUP = "memlint.rules"


class EntryPoint(NamedTuple):
    name: str
    module: str
    metadata_directory: str


def _iter_metadata_directories() -> Iterator[str]:
    # `python -m` puts the working directory first on the path. The checked repository must not supply code.
    is_working_directory_first = os.path.abspath(sys.path[0]) == os.getcwd()
    for directory in sys.path[1:] if is_working_directory_first else sys.path:
        with suppress(OSError):
            names = sorted(name for name in os.listdir(directory) if name.endswith((".dist-info", ".egg-info")))
            yield from (os.path.join(directory, name) for name in names)


def _read_entry_points(metadata_directory: str) -> Iterator[EntryPoint]:
    try:
        with open(os.path.join(metadata_directory, "entry_points.txt"), "rb") as file:
            text = file.read().decode("utf-8-sig", errors="replace")
    except OSError:
        return
    for line in map(str.strip, text.partition(f"[{RULES_GROUP}]")[2].splitlines()):
        if line.startswith("["):
            return
        name, separator, reference = line.partition("=")
        if separator and not line.startswith(("#", ";")):
            yield EntryPoint(name.strip(), reference.partition(":")[0].partition("[")[0].strip(), metadata_directory)


@cache
def find_entry_points() -> list[EntryPoint]:
    """Return the entry points of `RULES_GROUP`, one for each module."""
    entry_points: dict[str, EntryPoint] = {}
    for directory in _iter_metadata_directories():
        for entry_point in _read_entry_points(directory):
            entry_points.setdefault(entry_point.module, entry_point)
    return list(entry_points.values())


def _iter_plugin_files(entry_point: EntryPoint) -> Iterator[str]:
    """Yield the metadata, and the files of the top-level package or the modules beside a top-level module."""
    from importlib.util import find_spec

    yield from (os.path.join(entry_point.metadata_directory, name) for name in ("entry_points.txt", "RECORD"))
    package_name = entry_point.module.partition(".")[0]
    spec = find_spec(package_name) if package_name else None
    if spec is None:
        return
    if spec.origin and not spec.submodule_search_locations:
        with suppress(OSError):
            yield from (entry.path for entry in os.scandir(os.path.dirname(spec.origin)) if entry.name.endswith(".py"))
    for package_directory in spec.submodule_search_locations or ():
        for directory, _, names in os.walk(package_directory):
            yield from (os.path.join(directory, name) for name in names if not name.endswith(".pyc"))


def get_plugin_fingerprint() -> str:
    """Return a string that changes when a plugin is installed, removed or edited. No plugin is imported."""
    signatures = []
    for entry_point in find_entry_points():
        for path in _iter_plugin_files(entry_point):
            with suppress(OSError):
                status = os.stat(path)
                signatures.append(f"{path!a}:{status.st_size}:{status.st_mtime_ns}")
    return " ".join(sorted(signatures))
