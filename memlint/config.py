"""Reads memlint.toml into an immutable `Config`.

To add a key, add a field of that name with its default, and a property in schemas/config.schema.json. The records are
named tuples, since hooks read the config and cannot afford to import dataclasses or msgspec.
"""

import re
from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from fnmatch import fnmatchcase
from types import MappingProxyType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

from memlint.constants.limits import DEFAULT_WINDOWS, VENDOR_LIMITS
from memlint.git.project_root import CONFIG_FILE
from memlint.git.tree import Tree
from memlint.model.enums import Role, Severity
from memlint.parsing.encoding import decode_text, normalize_text
from memlint.storage.cache import Cache, compute_fast_digest
from memlint.util.errors import ConfigError, UnreadableError
from memlint.util.formatting import format_suggestion
from memlint.util.globs import compile_globs

type BudgetCaps = Mapping[tuple[str, str], int]  # by section and unit; the section "" is the whole file

_DEFAULT_LIMITS = {name: limit.value for name, limit in VENDOR_LIMITS.items()}
_MAX_WINDOW_DAYS = 100_000  # A longer window has the same effect, but overflows date arithmetic.
_EMPTY: Mapping[Any, Any] = MappingProxyType({})


class ChartConfig(NamedTuple):
    topics: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()


class MetricConfig(NamedTuple):
    unit: str = ""
    sum: bool = False
    min: float | None = None
    max: float | None = None
    protocol: str = ""  # the id, or some words, of the rule that sets `min` or `max`


class JournalConfig(NamedTuple):
    forbidden: Mapping[str, str] = _EMPTY  # the replacement for each word


class GardenerConfig(NamedTuple):
    auto_merge: bool = False


class SemanticConfig(NamedTuple):
    model: str = ""


class SiteConfig(NamedTuple):
    title: str = ""
    public: bool = False
    forms: bool = False
    repository: str = ""  # OWNER/NAME
    api_url: str = "https://api.github.com"
    exclude: tuple[str, ...] = ()
    attachments: tuple[str, ...] = ()


class Config(NamedTuple):
    """The keys of memlint.toml. `Config()` holds the defaults."""

    rules: Mapping[str, Severity] = _EMPTY  # by rule id or glob of ids
    overrides: Mapping[str, Mapping[str, Severity]] = _EMPTY  # tables like `rules`, by path glob
    timezone: str = ""
    domains: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    strict: bool | None = None
    debriefs: str = ""
    canon: tuple[str, ...] = ()
    append_only: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    writers: Mapping[str, tuple[str, ...]] = _EMPTY
    roles: Mapping[Role, tuple[str, ...]] = _EMPTY
    budgets: Mapping[str, BudgetCaps] = _EMPTY
    windows: Mapping[str, int] = MappingProxyType(DEFAULT_WINDOWS)
    limits: Mapping[str, int] = MappingProxyType(_DEFAULT_LIMITS)
    schemas: Mapping[str, str] = _EMPTY
    chart: ChartConfig = ChartConfig()
    metrics: Mapping[str, MetricConfig] = _EMPTY
    journal: JournalConfig = JournalConfig()
    gardener: GardenerConfig = GardenerConfig()
    semantic: SemanticConfig = SemanticConfig()
    site: SiteConfig = SiteConfig()
    skips_advisory: bool = False  # not a key: an unlocked chart sets it
    text: str = ""  # not a key: the source, for cache keys and the line numbers of errors

    @property
    def zone(self) -> tzinfo | None:
        """The configured time zone, or None for the system's."""
        return _load_zone(self.timezone, self.text) if self.timezone else None

    def get_current_time(self) -> datetime:
        return datetime.now(self.zone) if self.timezone else datetime.now().astimezone()

    def get_today(self) -> date:
        return self.get_current_time().date()

    def get_today_in_zone(self, zone: str) -> date:
        """Return today's date in the configured time zone, or in `zone` if none is configured."""
        return datetime.now(self.zone or _load_zone(zone, self.text)).date()

    def get_severity(self, rule_id: str, path: str | None = None) -> Severity | None:
        """Return the configured severity of a rule in `path`, or None. The longest matching path glob decides."""
        if path is not None and self.overrides:
            for glob in sorted(self.overrides, key=_get_precedence, reverse=True):
                if (severity := _find_severity(self.overrides[glob], rule_id)) and compile_globs([glob])(path):
                    return severity
        return _find_severity(self.rules, rule_id)

    def get_override_severities(self, rule_id: str) -> list[Severity]:
        """Return each severity that `overrides` gives a rule, for any path."""
        return [severity for table in self.overrides.values() if (severity := _find_severity(table, rule_id))]

    def get_path_caps(self, path: str) -> dict[tuple[str, str], int]:
        """Return the caps on `path` by section and unit. If several globs set the same one, the last wins."""
        tables = (caps for glob, caps in self.budgets.items() if compile_globs([glob])(path))
        return {key: cap for caps in tables for key, cap in caps.items()}

    def get_budget_caps(self) -> dict[tuple[str, str, str], int]:
        """Return each cap by glob, section and unit."""
        return {(glob, *key): cap for glob, caps in self.budgets.items() for key, cap in caps.items()}


def _get_precedence(glob: str) -> tuple[int, str]:
    # The order of keys must not matter: the gate compares configs by key and value, and would miss a reordering.
    return len(glob), glob


def _find_severity(severities: Mapping[str, Severity], rule_id: str) -> Severity | None:
    """Return the entry for `rule_id` itself, or else for the longest glob that matches it."""
    if rule_id in severities:
        return severities[rule_id]
    globs = [key for key in severities if not key.replace("-", "").isalnum() and fnmatchcase(rule_id, key)]
    return severities[max(globs, key=_get_precedence)] if globs else None


def _load_zone(name: str, config_text: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        help_text = format_suggestion(name, available_timezones()) or "Use a name such as America/New_York."
        raise create_config_error(config_text, "timezone", f'"{name}" is not a time zone. {help_text}') from None


def find_key_line(text: str, *keys: str) -> int:
    """Return the line that sets the last of the nested `keys`, or 0. tomllib does not record positions."""
    offset = 0
    for key in keys:
        match = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-]){re.escape(key)}["']?\s*[=\].]""").search(text, offset)
        if not match:
            return 0
        offset = match.start()
    return text.count("\n", 0, offset) + 1


def create_config_error(text: str, key: str | list[str], problem: str) -> ConfigError:
    """Return an error that reports `problem` at the line of `key` in the config `text`."""
    line = find_key_line(text, *([key] if isinstance(key, str) else key))
    return ConfigError(f"{CONFIG_FILE}{f':{line}' if line else ''}: {problem.strip()}")


def _flatten_budget(table: dict[str, Any]) -> BudgetCaps:
    sections = {"": table, **table.get("sections", {})}
    return MappingProxyType(
        {(name, unit): int(cap) for name, caps in sections.items() for unit, cap in caps.items() if unit != "sections"}
    )


def _convert_value(value: Any, annotation: Any, default: Any = None) -> Any:
    """Convert a validated TOML `value` to the immutable type `annotation`. A table is merged over `default`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is BudgetCaps:
        return _flatten_budget(value)
    if origin is UnionType:
        return _convert_value(value, arguments[0])
    if origin is tuple:
        return tuple(_convert_value(item, arguments[0]) for item in (value if isinstance(value, list) else [value]))
    if origin is Mapping:
        key_type, value_type = arguments
        entries = {key_type(key): _convert_value(item, value_type) for key, item in value.items()}
        return MappingProxyType({**(default or {}), **entries})
    if issubclass(annotation, tuple):
        return _convert_record(value, annotation)
    return annotation(value)


def _convert_record(table: dict[str, Any], record_type: Any) -> Any:
    annotations, defaults = record_type.__annotations__, record_type._field_defaults
    return record_type(
        **{key: _convert_value(item, annotations[key], defaults.get(key)) for key, item in table.items()}
    )


def _validate_schema(values: dict[str, Any], text: str) -> None:
    from memlint.parsing.schema import get_builtin_validator, iter_schema_violations

    validator = get_builtin_validator("config")
    for pointer, message, help_text, is_help_redundant in iter_schema_violations(validator, values):
        keys = [part for part in pointer if isinstance(part, str)]
        raise create_config_error(text, keys, message if is_help_redundant else f"{message} {help_text}")


def parse_config(text: str, cache: Cache | None = None) -> Config:
    """Parse and validate the TOML `text`, or raise `ConfigError`."""
    import tomllib

    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        quote_hint = ' Use straight quotes (").' if re.search("= *[“”‘’]", text) else ""
        raise ConfigError(f"{CONFIG_FILE} is not valid TOML: {error}.{quote_hint}") from None
    # Importing jsonschema takes longer than a whole capture, so the digest of a valid text is cached.
    if not cache or cache.read_bytes("config") != compute_fast_digest(text).encode():
        _validate_schema(values, text)
        if cache:
            cache.write_bytes("config", compute_fast_digest(text).encode())
    windows = {name: min(days, _MAX_WINDOW_DAYS) for name, days in values.get("windows", {}).items()}
    config: Config = _convert_record(values | {"windows": windows, "text": text}, Config)
    if config.timezone:
        _load_zone(config.timezone, text)
    return config


def read_config(tree: Tree) -> Config:
    """Return the config of `tree`, or the defaults if it has none."""
    path = tree.resolve_symlinks(CONFIG_FILE)
    if CONFIG_FILE not in tree.files:
        return Config()
    if path not in tree.files:
        raise ConfigError(f"{CONFIG_FILE} is a symlink whose target is not a file in this repository.")
    try:
        return parse_config(normalize_text(decode_text(tree.read_file(path))), Cache(tree.git))
    except UnreadableError as error:
        raise ConfigError(f"{CONFIG_FILE} {error.problem}. {error.remedy}") from None
