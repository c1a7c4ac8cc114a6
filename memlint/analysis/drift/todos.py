"""Finds work that a document lists as open and git shows as done."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from memlint.analysis.drift.absent_tests import find_outdated_denials
from memlint.analysis.drift.outdating import Cause, read_committed_text, was_written_before
from memlint.analysis.historical_text import LineKind, classify_line, get_line_contexts
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.git.commit_scans import EventIndex, index_merges
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import KeywordSearch
from memlint.util.dependencies import ALL_HISTORY, HEAD
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_FILE = r"`(?P<path>[\w./-]{1,200}\.\w{1,8}|[\w./-]{1,200}/)`"
_ABSENT_FILE = tuple(
    compile_lazy_pattern(pattern, re.IGNORECASE)
    for pattern in (
        rf"\bno {_FILE}(?: file)?(?: exists)? yet\b",
        rf"{_FILE}\W{{1,4}}(?:(?:does not|doesn't) (?:exist yet|yet exist)|(?:is )?not "
        r"(?:yet created|created yet)|to be created)",
        rf"^\s*(?:[-*]|\d+\.) \[ \] \**(?:create|add|write)\** (?:an? |the )?{_FILE}(?! (?:to|in|into)\b)",
    )
)
_REFERENCE = compile_lazy_pattern(r"(?<![\w/&])(#\d{1,6})\b|`([\w.]{1,40}[/-][\w./-]{1,100})`")
_OPEN = compile_lazy_pattern(
    r"(?i)\b(?:open (?:PRs?|pull requests?)\W{1,5}(?:\(|#|$)|(?:not(?: yet)?|un) ?"
    r"(?:merged|pushed)|(?:is|are|still) open\b"
    r"|(?:awaiting|pending|waiting (?:for|on)|ready (?:for|to)|needs?|in) (?:review|merge)\b)|#\d+\W{1,4}open\b"
    r"|\b(?:current|active) branch\b|現在のブランチ|当前分支|현재 브랜치"
    r"|^\s*(?:[-*] \[ \]|\d+\.) \**(?:review and )?merge (?:PR|#|`)"
)
_OPEN_HEADING = compile_lazy_pattern(
    r"(?i)\b(?:(?:open|pending|unmerged) (?:PRs?|pull requests?|branches)|(?:awaiting|in) review|WIP|in flight)\b"
)
_DONE = compile_lazy_pattern(r"(?i)(?<!not )(?<!yet )(?<!be )\b(?:merged|landed|shipped|released|closed|done)\b|✅")
_NUMBER_REFERENCE = compile_lazy_pattern(r"#\d")
_SENTENCE_END = compile_lazy_pattern(r"[.;][*_]*\s|\s[—–]\s")
_OPEN_WORDS = (
    "open",
    "merge",
    "pushed",
    "review",
    "pending",
    "wip",
    "in flight",
    "branch",
    "ブランチ",
    "分支",
    "브랜치",
)  # one is in each cue
_CREATION_WORDS = ("yet", "[ ]", "created")
_KEYWORDS = KeywordSearch(_OPEN_WORDS + _CREATION_WORDS)
_MAX_CUE_DISTANCE = 80
_HELP = "Mark it as done, or remove it."


@memoized
def _get_merges(snapshot: Snapshot) -> EventIndex:
    git, history = snapshot.get_tree(HEAD, ALL_HISTORY).git, snapshot.history
    index = index_merges(git, history.head) if git and history.head else EventIndex()
    if history.shallow or not index.is_complete:
        history.mark_incomplete()
    return index


def _is_live(snapshot: Snapshot, document: Document, line_number: int) -> bool:
    context = get_line_contexts(snapshot, document)[1][line_number - 1]
    return context.fence_language is None and context.kind in (LineKind.CLAIM, LineKind.CONDITIONAL)


def _is_listed_as_open(line: str, heading: str, reference: re.Match[str]) -> bool:
    before = _SENTENCE_END.split(line[max(reference.start() - _MAX_CUE_DISTANCE, 0) : reference.start()])[-1]
    sentence = before + _SENTENCE_END.split(line[reference.start() : reference.end() + _MAX_CUE_DISTANCE])[0]
    if _DONE.search(sentence) or re.search(
        r"(?i)\b(?:issues?|after|since|from|onto|into|against|off|on|by|like) $", before
    ):
        return False
    if re.search(r'(?:["“`]|\[\[)PR $', before):  # a quoted phrase
        return False
    opens_entry = re.fullmatch(r"[\s*|\[-]*(?:PR )?", line[: reference.start()])
    return bool(_OPEN.search(sentence) or (opens_entry and _OPEN_HEADING.search(heading) and not _DONE.search(line)))


def _find_merged_work(snapshot: Snapshot, document: Document, line: str, number: int) -> Iterator[Violation]:
    position = bisect_right(document.headings, number, key=lambda heading: heading.line)
    heading = document.headings[position - 1].text if position else ""
    if not any(map(f"{heading} {line}".lower().__contains__, _OPEN_WORDS)):
        return
    for reference in islice(_REFERENCE.finditer(line), MAX_MENTIONS_PER_LINE):
        name = reference[1] or reference[2]
        if not _is_listed_as_open(line, heading, reference) or not _is_live(snapshot, document, number):
            continue
        if classify_line(snapshot, document, number, reference.start() + 1) in (LineKind.PAST, LineKind.EXTERNAL):
            continue
        if not (event := _get_merges(snapshot).find_event(name)):
            continue
        cause = Cause.from_event(snapshot, event)
        # Work may go on in a branch after a merge, and a number in a subject may be an issue's.
        merged_text = read_committed_text(snapshot, document, cause.commit) or ""
        if line.strip() in merged_text or was_written_before(snapshot, document, line.strip(), cause):
            message = f"{name} is listed as open, but was merged {cause.format_phrase()}."
            text_range = Range(number, reference.start() + 1, number, reference.end() + 1)
            yield Violation(document.path, 0, 0, message, _HELP, name).with_range(text_range)
            return


def _find_created_files(snapshot: Snapshot, document: Document, line: str, number: int) -> Iterator[Violation]:
    for match in filter(None, (pattern.search(line) for pattern in _ABSENT_FILE)):
        path = match["path"].removeprefix("./")
        is_condition = re.search(r"(?i)\b(?:if|when|unless) $", line[: match.start()])
        if is_condition or not snapshot.has_file(path) or not _is_live(snapshot, document, number):
            continue
        changes = list(snapshot.history.iter_file_changes(path))
        cause = Cause.from_change(changes[-1]) if changes else None
        # A checklist that was written after the file is a procedure, not a task.
        if "[ ]" in match[0] and cause and not was_written_before(snapshot, document, match[0].strip(), cause):
            continue
        message = f"{path} exists" + (f": it was added {cause.format_phrase()}." if cause else ".")
        text_range = Range(number, match.start("path") + 1, number, match.end("path") + 1)
        yield Violation(document.path, 0, 0, message, _HELP, path).with_range(text_range)


def find_finished_todos(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    yield from find_outdated_denials(snapshot, document, _HELP)
    text, headings = snapshot.read_text(document.path), "\n".join(heading.text for heading in document.headings)
    has_open_heading = any(_OPEN_HEADING.search(heading) for _, heading in _KEYWORDS.find_lines(headings))
    for number, line in enumerate(text.split("\n"), 1) if has_open_heading else _KEYWORDS.find_lines(text):
        if "`" not in line and not ("#" in line and _NUMBER_REFERENCE.search(line)):
            continue
        yield from _find_merged_work(snapshot, document, line, number)
        if any(word in line for word in _CREATION_WORDS):
            yield from _find_created_files(snapshot, document, line, number)
