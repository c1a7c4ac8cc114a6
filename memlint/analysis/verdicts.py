"""Reads the verdicts that `audit record` stored, and finds those that still stand."""

import json
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from msgspec import Struct, convert

from memlint.analysis.claims import Claim, split_claims
from memlint.analysis.retirement import is_retired
from memlint.constants.layouts import VERDICTS_PATH
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot


class VerdictKind(StrEnum):
    CONSISTENT = "consistent"
    CONFLICT = "conflict"
    OUTDATED = "outdated"


class Verdict(Struct, frozen=True, omit_defaults=True):
    """One line of the verdict file. It names claims by `Claim.key`, and quotes none."""

    claim: str
    path: str
    verdict: VerdictKind
    time: str = ""  # UTC. After a merge, the latest verdict on a claim holds.
    reason: str = ""
    other: str = ""  # the other claim of a conflict
    other_path: str = ""
    related: tuple[str, ...] = ()  # the claims that the task showed
    nearby: tuple[str, ...] = ()  # the next closest, which a small change in ranking may bring into the task
    code: str = ""  # a digest of the files that the claim names


class VerdictFile(NamedTuple):
    verdicts: list[Verdict]  # oldest first
    damaged_lines: list[int]


class StandingVerdict(NamedTuple):
    """A conflict or outdated verdict whose claims are unchanged and live."""

    verdict: Verdict
    claims: tuple[Claim, ...]  # both sides of a conflict, or the outdated claim


def parse_verdict(line: str) -> Verdict | None:
    """Return the verdict on `line`, or None if the line is damaged."""
    try:
        verdict = convert(json.loads(line), Verdict)
    except ValueError, RecursionError:
        return None
    return None if verdict.verdict == VerdictKind.CONFLICT and not verdict.other else verdict


def parse_verdict_file(text: str) -> VerdictFile:
    parsed = {number: parse_verdict(line) for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    verdicts = sorted(filter(None, parsed.values()), key=lambda verdict: verdict.time)
    return VerdictFile(verdicts, [number for number, verdict in parsed.items() if verdict is None])


def find_current_path(snapshot: Snapshot, path: str) -> str:
    """Return where the file that a verdict names is now."""
    return path if snapshot.has_file(path) else snapshot.history.find_current_path(path) or path


def iter_standing_verdicts(
    snapshot: Snapshot, verdicts: Iterable[Verdict], get_claims: Callable[[str], Iterable[Claim]]
) -> Iterator[StandingVerdict]:
    """Yield the `verdicts`, given oldest first, that stand. `get_claims` returns the live claims of a path."""

    @cache
    def get_claims_by_key(path: str) -> dict[str, Claim]:
        return {claim.key: claim for claim in reversed(list(get_claims(find_current_path(snapshot, path))))}

    verdicts = list(verdicts)
    flagged_keys = {verdict.claim for verdict in verdicts if verdict.verdict != VerdictKind.CONSISTENT}
    verdicts_by_claim: dict[tuple[str, str], dict[str, Verdict]] = {}
    for verdict in (verdict for verdict in verdicts if verdict.claim in flagged_keys):
        earlier = verdicts_by_claim.setdefault((verdict.claim, find_current_path(snapshot, verdict.path)), {})
        if verdict.verdict == VerdictKind.CONSISTENT:
            earlier.clear()
        else:
            earlier[verdict.other] = verdict  # A claim may conflict with several others.
    for verdict in (verdict for group in verdicts_by_claim.values() for verdict in group.values()):
        sides = [(verdict.path, verdict.claim)]
        if verdict.other:
            sides.append((verdict.other_path, verdict.other))
        claims = tuple(claim for path, key in sides if (claim := get_claims_by_key(path).get(key)))
        if len(claims) == len(sides):
            yield StandingVerdict(verdict, claims)


def get_live_claims(snapshot: Snapshot, path: str) -> list[Claim]:
    """Return the claims of `path`, or none if it is retired or is no memory."""
    if path not in snapshot.documents or is_retired(snapshot, path):
        return []
    return split_claims(snapshot.documents[path], snapshot.read_text(path))


@memoized
def read_verdict_file(snapshot: Snapshot) -> VerdictFile:
    return parse_verdict_file(snapshot.read_raw_text(VERDICTS_PATH))


@memoized
def find_standing_verdicts(snapshot: Snapshot) -> list[StandingVerdict]:
    """Return the committed verdicts that stand. A conflict that was recorded from both sides counts once."""
    verdicts = read_verdict_file(snapshot).verdicts
    standing = iter_standing_verdicts(snapshot, verdicts, lambda path: get_live_claims(snapshot, path))
    return sorted({frozenset(entry.claims): entry for entry in standing}.values(), key=lambda entry: entry.claims)
