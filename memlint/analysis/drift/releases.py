"""Finds the lines that give a past version of the project itself as the current one."""

import re
from collections.abc import Iterator

from memlint.analysis.drift.declarations import get_cause
from memlint.analysis.drift.manifest_queries import manifest_summaries, tagged_versions
from memlint.analysis.drift.settings import find_setting_change, index_settings
from memlint.analysis.drift.symbol_mentions import is_in_backticks
from memlint.analysis.drift.version_ranges import parse_version
from memlint.analysis.drift.versions import HELP
from memlint.analysis.historical_text import LineKind, get_line_contexts, is_claim
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_matching_lines
from memlint.parsing.manifests.settings import RELEASE_LABEL
from memlint.workspace.snapshot import Snapshot

_NUMBER = compile_lazy_pattern(r"\.(?<=\d\.)\d++\.\d")
_CURRENT = r"(?:(?:current|latest|aktuelle) |目前|当前|當前|最新|現在の|현재 )"
_NOUN = r"(?:versi(?:[oó]n|e)?|versão|версия|バージョン|版本|버전)"
_RELEASE = compile_lazy_pattern(
    rf"(?i)(?:(?P<current>(?<![a-z]){_CURRENT}(?:app |stable )?(?:{_NOUN}|release|tag))"
    rf"|(?:^[\s>|*#-]*+|\| \**+)(?:(?:app|project|package|plugin|extension|marketing) )?{_NOUN}|\bcurrent(?:ly)?:?)"
    r"(?: is)?[\s:：|*`]*+v?(?P<version>\d{1,9}\.\d{1,9}\.\d{1,9})(?![.-]?\w)"
)


def _find_evidence(snapshot: Snapshot, document: Document, version: str, is_called_current: bool) -> str | None:
    """Return the phrase that names the version which replaced `version`, or None if git shows none."""
    summaries = snapshot.evaluate_query(manifest_summaries)
    releases = [fact for summary in summaries for fact in summary.declarations if fact.kind == "release"]
    settings = index_settings(snapshot).get(RELEASE_LABEL, [])
    current = [fact for fact in releases if not fact.dropped_on]
    holders = [fact.path for fact in current + settings if fact.requirement == version]
    if any(document.path.startswith(path[: path.rfind("/") + 1]) for path in holders):
        return None
    for former in (fact for fact in releases if fact.requirement == version):
        successor = next((fact for fact in current if fact.path == former.path), None)
        # A nested package often keeps the version that its template gave it.
        if successor and (not holders or "/" not in former.path) and (cause := get_cause(former)):
            return f"{successor.path} has {successor.requirement} {cause.format_phrase()}"
    if holders:
        return None
    if change := find_setting_change(snapshot, settings, parse_version(version)):
        return f"{change[0].path} has {change[0].requirement} {change[1].format_phrase()}"
    if is_called_current and version in (versions := snapshot.evaluate_query(tagged_versions)):
        newest = max(versions, key=parse_version)
        return f"{newest} is tagged" if newest != version else None
    return None


def _is_live(snapshot: Snapshot, document: Document, number: int, match: re.Match[str]) -> bool:
    """A version that is called current is a claim, whatever else its paragraph tells."""
    if match["current"]:
        return get_line_contexts(snapshot, document)[1][number - 1].kind == LineKind.CLAIM
    return is_claim(snapshot, document, number, match.start("version") + 1)


def find_outdated_releases(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    if document.layout in ON_DEMAND_LAYOUTS:
        return
    for number, line in iter_matching_lines(_NUMBER, snapshot.read_text(document.path)):
        if not (match := _RELEASE.search(line)):
            continue
        version, (start, end) = match["version"], match.span("version")
        # Inside backticks, the phrase is a sample of a format.
        if (
            is_in_backticks(line, match.start() + 1)
            or line[: match.start()].endswith("``")
            or not _is_live(snapshot, document, number, match)
        ):
            continue
        if evidence := _find_evidence(snapshot, document, version, bool(match["current"])):
            violation = Violation(document.path, 0, 0, f"This says version {version}, but {evidence}.", HELP, version)
            yield violation.with_range(Range(number, start + 1, number, end + 1))
