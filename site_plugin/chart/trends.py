"""Plots of sleep, caffeine, metrics and routines, four weeks to a page. A day that was not logged is drawn as a gap."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from math import ceil, floor, log10
from statistics import fmean
from typing import NamedTuple

from memlint.analysis.adherence import BUILTIN_UNITS, MetricSeries, compute_adherence
from memlint.analysis.daily_metrics import MINUTES_PER_DAY, DailyMetrics, read_daily_metrics
from memlint.model.enums import Role
from memlint.util.formatting import format_count
from memlint.workspace.memoization import memoized
from site_plugin.chart.exclusions import mask_raw_text
from site_plugin.chart.page_renderer import LinkRow, PageRenderer, RenderedPage, View
from site_plugin.chart.protocols import get_protocol_rows
from site_plugin.chart.urls import Address
from site_plugin.chart.visibility import Publication

_DAYS_PER_PAGE = 28
_NIGHT_START_MINUTES = 18 * 60  # the axis starts here, so that midnight does not split a night
_DOT_RADIUS = 0.03  # a fraction of a plot's height

Days = list[DailyMetrics | None]


class Plot(NamedTuple):
    """A bar chart. Vertical positions are fractions of `height`, measured from the top."""

    title: str
    average: str
    ticks: list[tuple[float, str]]
    bars: list[tuple[float, float] | None]  # each day's top and bottom, or None for a gap
    height: int
    targets: tuple[float, ...] = ()
    missed_indexes: frozenset[int] = frozenset()
    adherence: str = ""
    protocol: LinkRow | None = None


def format_time(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def format_duration(minutes: float) -> str:
    return f"{round(minutes) // 60} h {round(minutes) % 60:02}"


def _get_sleep_interval(day: DailyMetrics | None) -> tuple[int, int] | None:
    if day is None or day.bedtime is None or day.minutes_in_bed is None:
        return None
    start = (day.bedtime - _NIGHT_START_MINUTES) % MINUTES_PER_DAY + _NIGHT_START_MINUTES
    return start, start + day.minutes_in_bed


def _build_sleep_plot(days: Days) -> Plot | None:
    nights = list(map(_get_sleep_interval, days))
    logged_nights = [night for night in nights if night]
    if not logged_nights:
        return None
    top, bottom = (
        min(start for start, _ in logged_nights) // 60 * 60,
        ceil(max(end for _, end in logged_nights) / 60) * 60,
    )
    span = bottom - top
    ticks = [((time - top) / span, format_time(time)) for time in range(top, bottom + 1, ceil(span / 300) * 60)]
    bars = [night and ((night[0] - top) / span, (night[1] - top) / span) for night in nights]
    return Plot("Time in bed", format_duration(fmean(end - start for start, end in logged_nights)), ticks, bars, 110)


def _get_axis_range(series: MetricSeries, values: list[float], is_amount: bool) -> tuple[float, float]:
    """Return round bounds. An amount starts at 0; a level such as weight would look flat if it did."""
    low, high = min(values), max(values)
    if scale := re.fullmatch(r"of (\d{1,6})", series.settings.unit):
        return min(low, 0), max(high, int(scale[1]), 1)
    if is_amount:
        low, high = min(low, 0), max(high, 0)
    step = 10.0 ** floor(log10(max(high - low, 0.01))) if high > low else 1.0
    low, high = floor(low / step) * step, ceil(high / step) * step
    return low, high if high > low else low + step


def _format_tick(value: float) -> str:
    """Return `value` in the five characters that the axis has room for."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def _build_metric_plot(publication: Publication, series: MetricSeries, dates: list[date]) -> Plot:
    bounds = [bound for bound in (series.settings.min, series.settings.max) if bound is not None]
    is_amount = series.settings.sum or series.name in BUILTIN_UNITS
    low, high = _get_axis_range(series, [*series.values.values(), *bounds], is_amount)

    def get_position(value: float) -> float:
        return (high - value) / (high - low)

    def get_bar(value: float) -> tuple[float, float]:
        if is_amount:
            return get_position(max(value, 0)), get_position(min(value, 0))
        return get_position(value) - _DOT_RADIUS, get_position(value) + _DOT_RADIUS

    rows = {(rule.path, rule.line): row for rule, row in get_protocol_rows(publication)}
    adherence = f"Target {series.format_target()}" if bounds else ""
    if series.results:
        adherence += f": met on {sum(series.results.values())} of {format_count(len(series.results), 'reported day')}"
    return Plot(
        _format_title(series),
        series.format_average(),
        [(0.0, _format_tick(high)), (1.0, _format_tick(low))],
        [get_bar(series.values[day]) if day in series.values else None for day in dates],
        64,
        targets=tuple(map(get_position, bounds)),
        missed_indexes=frozenset(map(dates.index, series.missed_days)),
        adherence=adherence,
        protocol=rows.get((series.protocol.path, series.protocol.line)) if series.protocol else None,
    )


def _format_title(series: MetricSeries) -> str:
    return mask_raw_text(series.name).replace("_", " ").capitalize()


def _get_series(publication: Publication, first_day: date, last_day: date) -> list[MetricSeries]:
    """Return the series that have values. "Time in bed" already shows sleep_hours, unless it has a target."""
    all_series = compute_adherence(
        publication.snapshot, first_day, last_day, lambda path, _: path in publication.documents
    )
    shown = [
        series for series in all_series if series.values and (series.name != "sleep_hours" or series.format_target())
    ]
    return sorted(shown, key=lambda series: (not series.name.startswith("sleep_"), series.name != "caffeine"))


def _get_routine_results(days: Days) -> dict[str, list[bool | None]]:
    names = sorted({name for day in days if day for name in day.routines})
    return {mask_raw_text(name): [day.routines.get(name) if day else None for day in days] for name in names}


@memoized
def _get_metrics_by_date(publication: Publication) -> dict[date, DailyMetrics]:
    snapshot = publication.snapshot
    logs = (log for log in snapshot.iter_by_role(Role.DAILY) if log.path in publication.documents)
    days = (read_daily_metrics(snapshot, log, log.day) for log in logs if log.day and log.day <= snapshot.today)
    metric_days = {day for series in _get_series(publication, date.min, snapshot.today) for day in series.values}
    return {day.day: day for day in days if day.has_values or day.day in metric_days}


def _format_summary(publication: Publication) -> str:
    return "Sleep, caffeine, metrics, routines" if _get_metrics_by_date(publication) else ""


def _render_pages(renderer: PageRenderer) -> Iterator[RenderedPage]:
    metrics_by_date, today = _get_metrics_by_date(renderer.publication), renderer.publication.snapshot.today
    periods: dict[int, list[date]] = defaultdict(list)
    for day in sorted(metrics_by_date, reverse=True):
        periods[(today - day).days // _DAYS_PER_PAGE].append(day)
    addresses = [
        Address(f"trends/{page_index + 1}.html") if page_index else VIEW.address for page_index in range(len(periods))
    ]
    for page_index, (period_index, logged_dates) in enumerate(periods.items()):
        last_ordinal = today.toordinal() - period_index * _DAYS_PER_PAGE
        dates = [
            date.fromordinal(max(ordinal, 1)) for ordinal in range(last_ordinal - _DAYS_PER_PAGE + 1, last_ordinal + 1)
        ]
        days = list(map(metrics_by_date.get, dates))
        all_series = _get_series(renderer.publication, dates[0], dates[-1])
        plots = [
            _build_sleep_plot(days),
            *(_build_metric_plot(renderer.publication, series, dates) for series in all_series),
        ]
        yield renderer.render_page(
            "trends.html",
            addresses[page_index],
            VIEW.name,
            VIEW.name,
            dates=dates,
            coverage=f"{format_count(len(logged_dates), 'day')} logged",
            plots=list(filter(None, plots)),
            routines=_get_routine_results(days),
            table=[metrics_by_date[day] for day in logged_dates],
            columns=[(_format_title(series), series) for series in all_series if series.name not in BUILTIN_UNITS],
            later=addresses[page_index - 1] if page_index else None,
            earlier=addresses[page_index + 1] if page_index + 1 < len(addresses) else None,
            format_duration=format_duration,
        )._replace(searchable=page_index == 0)


VIEW = View("Trends", Address("trends/index.html"), _format_summary, _render_pages)
