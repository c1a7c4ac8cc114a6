"""Each metric's values by day, and how they compare with its target. A day that was not reported is never a miss."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from statistics import fmean
from typing import NamedTuple

from memlint.analysis.daily_metrics import read_daily_log, read_daily_metrics
from memlint.analysis.pending_approvals import is_pending
from memlint.analysis.proposals import match_rule_texts
from memlint.analysis.visibility import VisibilityFilter, show_all
from memlint.config import MetricConfig
from memlint.model.enums import Role
from memlint.model.records import Document, Protocol
from memlint.workspace.snapshot import Snapshot

# The series that come from fields outside `metrics.*`, with their units.
BUILTIN_UNITS = {"caffeine": "mg", "sleep_hours": "h", "sleep_quality": "of 5"}
_MAX_VALUE = 1e15  # also excludes NaN and infinity, which Python's JSON reader accepts


class MetricSeries(NamedTuple):
    name: str
    settings: MetricConfig  # with the unit filled in, where the data gives one
    values: dict[date, float]  # the reported days, oldest first
    paths: dict[date, str]
    results: dict[date, bool]  # whether the target was met, on each day that can be judged
    protocol: Protocol | None  # the protocol in force that the target names

    @property
    def missed_days(self) -> list[date]:
        return [day for day, is_met in self.results.items() if not is_met]

    def format_value(self, value: float) -> str:
        return f"{round(value, 2):,.15g} {self.settings.unit}".strip()

    def format_average(self) -> str:
        average = fmean(self.values.values())
        return self.format_value(round(average, 1 if abs(average) >= 10 else 2))

    def format_target(self) -> str:
        """Return a text such as "at most 200 mg", or "" if there is no target."""
        bounds = (("at least", self.settings.min), ("at most", self.settings.max))
        return " and ".join(f"{label} {self.format_value(bound)}" for label, bound in bounds if bound is not None)


def _iter_readings(snapshot: Snapshot, log: Document, day: date) -> Iterator[tuple[str, float, str]]:
    """Yield the name, value and default unit of each reading in `log`."""
    daily = read_daily_metrics(snapshot, log, day)
    hours = daily.minutes_in_bed / 60 if daily.minutes_in_bed else None
    for (name, unit), value in zip(BUILTIN_UNITS.items(), (daily.caffeine, hours, daily.quality), strict=True):
        if value is not None:
            yield name, value, unit
    metrics = read_daily_log(snapshot, log).get("metrics")
    for name, entry in metrics.items() if isinstance(metrics, dict) else ():
        if isinstance(entry, dict) and type(entry.get("value")) in (int, float) and abs(entry["value"]) < _MAX_VALUE:
            yield name, entry["value"], f"of {entry['scale']}" if type(entry.get("scale")) in (int, float) else ""


def _judge_days(name: str, settings: MetricConfig, values: dict[date, float], today: date) -> dict[date, bool]:
    if settings.min is None and settings.max is None:
        return {}
    results = {}
    for day, value in values.items():
        is_over = settings.max is not None and value > settings.max
        is_under = settings.min is not None and value < settings.min
        can_still_grow = day == today and (settings.sum or name == "caffeine")
        if is_over or not can_still_grow or (settings.max is None and not is_under):
            results[day] = not (is_over or is_under)
    return results


def _find_target_protocol(snapshot: Snapshot, name: str) -> Protocol | None:
    protocols = [protocol for protocol in snapshot.protocols if not is_pending(protocol)]
    matches = match_rule_texts([protocol.rule for protocol in protocols], name) if name else []
    return protocols[matches[0]] if len(matches) == 1 else None


def compute_adherence(
    snapshot: Snapshot, first_day: date, last_day: date, is_visible: VisibilityFilter = show_all
) -> list[MetricSeries]:
    """Return each metric that is configured, or that a visible log reports from `first_day` to `last_day`."""
    values: dict[str, dict[date, float]] = defaultdict(dict)
    paths: dict[date, str] = {}
    units = dict(BUILTIN_UNITS)
    for log in sorted(snapshot.iter_by_role(Role.DAILY), key=lambda log: log.day or date.min):
        if log.day and first_day <= log.day <= last_day and is_visible(log.path, 1):
            paths[log.day] = log.path
            for name, value, unit in _iter_readings(snapshot, log, log.day):
                values[name][log.day], units[name] = value, unit
    series = []
    for name in sorted({*values, *snapshot.config.metrics}):
        settings = snapshot.config.metrics.get(name, MetricConfig())
        settings = settings._replace(unit=settings.unit or units.get(name, ""))
        results = _judge_days(name, settings, values[name], snapshot.today)
        protocol = _find_target_protocol(snapshot, settings.protocol)
        series.append(MetricSeries(name, settings, values[name], paths, results, protocol))
    return series
