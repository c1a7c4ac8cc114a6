"""Reads the limits in the config files of Codex, Hermes and Letta, and reports those that cannot be used."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from memlint.analysis.agent_imports import find_orders_directories, find_regular_file
from memlint.model.enums import Severity
from memlint.model.records import Violation
from memlint.parsing.encoding import decode_text, normalize_text
from memlint.util.errors import UnreadableError
from memlint.workspace.snapshot import Snapshot

CODEX_CONFIG, HERMES_CONFIG, LETTA_CONFIG = ".codex/config.toml", "config.yaml", ".memfs.config.json"

type Limits = dict[str, int]  # by the config's key, or for a Letta override by its glob; 0 means that none is set
type LimitParser = Callable[[str], Limits]


def _require_table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must map keys to values")
    return value


def _parse_limit(table: dict[str, Any], key: str) -> int:
    value = table.get(key)
    if value is None:
        return 0
    if type(value) not in (int, float) or value < 0 or not value.is_integer():  # JSON's 1.0 is 1.
        raise ValueError(f"{key} must be a positive integer")
    return int(value)


def parse_codex_limits(text: str) -> Limits:
    import tomllib

    return {"project_doc_max_bytes": _parse_limit(tomllib.loads(text), "project_doc_max_bytes")}


def _parse_yaml_limit(table: dict[str, Any], key: str) -> int:
    """`table` has every scalar as a string. YAML allows `_` between digits."""
    text = str(table.get(key, ""))
    if text.lower() in ("", "~", "null"):
        return 0
    return int(text.replace("_", "")) if re.fullmatch(r"\d[\d_]{0,15}", text) else _parse_limit(table, key)


def parse_hermes_limits(text: str) -> Limits:
    from memlint.parsing.manifests.tables import load_yaml

    settings = _require_table(load_yaml(text), "the file")
    memory = _require_table(settings.get("memory") or {}, "memory")
    tables = {"memory_char_limit": memory, "user_char_limit": memory, "context_file_max_chars": settings}
    return {key: _parse_yaml_limit(table, key) for key, table in tables.items()}


def parse_letta_limits(text: str) -> Limits:
    settings = _require_table(json.loads(text), "the file")
    return {key: _parse_limit(settings, key) for key in ("maxFileCharacters", "maxCoreMemoryCharacters")}


def parse_letta_overrides(text: str) -> Limits:
    """Return the limit of each glob in `fileCharacterLimits`, in the order of precedence."""
    overrides = _require_table(json.loads(text), "the file").get("fileCharacterLimits") or []
    if not isinstance(overrides, list):
        raise ValueError("fileCharacterLimits must be a list")
    limits: Limits = {}
    for override in overrides:
        pattern = _require_table(override, "each entry of fileCharacterLimits").get("pattern")
        if not isinstance(pattern, str):
            raise ValueError("each entry of fileCharacterLimits must have a pattern")
        limits.setdefault(pattern, _parse_limit(override, "maxCharacters"))
    return limits


def _parse_file(snapshot: Snapshot, path: str, parse: LimitParser) -> tuple[Limits, str]:
    try:
        return parse(normalize_text(decode_text(snapshot.get_tree(path).read_file(path)))), ""
    except UnreadableError as error:
        return {}, f"it {error}"
    except RecursionError:
        return {}, "it is nested too deeply"
    except ValueError as error:
        return {}, str(error)


def read_limits(snapshot: Snapshot, path: str, parse: LimitParser) -> tuple[Limits, str]:
    """Return the limits in the file `path`, or none with the reason why it is invalid. An absent file is valid."""
    if not (real_path := find_regular_file(snapshot, "", path)):
        return {}, ""
    return snapshot.tracker.get_or_compute((parse, real_path), _parse_file, snapshot, real_path, parse)


def _iter_config_files(snapshot: Snapshot) -> Iterator[tuple[str, str, LimitParser]]:
    for directory in find_orders_directories(snapshot, "AGENTS.md", "AGENTS.override.md"):
        yield "Codex", posixpath.join(directory, CODEX_CONFIG), parse_codex_limits
    for home in snapshot.layout_roots.get("hermes", []):
        yield "Hermes", posixpath.join(home, HERMES_CONFIG), parse_hermes_limits
    if "letta" in snapshot.layout_roots:
        yield "Letta", LETTA_CONFIG, parse_letta_limits
        yield "Letta", LETTA_CONFIG, parse_letta_overrides


def find_invalid_configs(snapshot: Snapshot) -> list[Violation]:
    violations: dict[str, Violation] = {}
    for agent, path, parse in _iter_config_files(snapshot):
        if problem := read_limits(snapshot, path, parse)[1]:
            message = f"This {agent} config is invalid ({problem}), so its size limits were not applied."
            violations.setdefault(path, Violation(path, 1, 1, message, "Correct the file.", severity=Severity.WARNING))
    return list(violations.values())
