"""Recognizes the directories that are packages of their own, from which a path in the memory may start."""

import posixpath

from memlint.workspace.snapshot import Snapshot

_MANIFEST_NAMES = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "Gemfile", "composer.json", "pubspec.yaml", "mix.exs", "Package.swift"),
)


def is_package_directory(snapshot: Snapshot, directory: str) -> bool:
    return any(snapshot.has_file(posixpath.join(directory, name)) for name in _MANIFEST_NAMES)
