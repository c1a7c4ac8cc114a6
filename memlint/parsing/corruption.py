"""Finds conflict markers, unclosed fences, split tables, paste residue and hidden text."""

import re
import unicodedata
from collections.abc import Iterator

from memlint.model.records import Edit, Fix, LineDeletion, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.markdown import Outline
from memlint.util.formatting import format_count

RuleViolations = Iterator[tuple[str, Violation]]

_CONFLICT = compile_lazy_pattern(r"(<{7}|>{7})(?: \S|\s*$)")
_FENCE = compile_lazy_pattern(r"[\s>]*(`{3,}|~{3,})\s*(\S*)")
_TRAILING_FENCE = compile_lazy_pattern(r"[:：\]] ?```[\w+-]*\s*$")
_ANSI_ESCAPE = compile_lazy_pattern(r"\x1b\[[\d;]*[A-Za-z]")
_NESTING_LANGUAGES = ("markdown", "md", "mdx", "text", "txt", "plaintext")
_JOINED_DELIMITER_ROW = compile_lazy_pattern(r"( *\|(?: ?:?-++:? ?\|)++) ?(?=\|.*\w)")
# In a code span, a tab after a backslash and a name is the "\t" of a path such as `C:\src\tools`.
_TAB_IN_PATH = compile_lazy_pattern(r"(?:\\[\w.%-]{2,}+|`[A-Z]:|%\w++%)\t(?=[a-z][^`\t]{0,200}`)")
_LINE_NUMBER_PREFIX = compile_lazy_pattern(r"\n *\d{1,6}(?:[|→]|\t[#|*-])")
_ELISION = compile_lazy_pattern(
    r"(?i)[\s>*_-]*(?:<!--|[\[(…]|\.\.\.)?[\s.…*_\[(]*"
    r"(?:(?:the )?(?:rest|remainder|remaining|other|previous|existing|earlier)\b[\w ]{0,40}"
    r"\b(?:unchanged|the same|omitted(?: for brevity)?)|(?:keep )?(?:existing|previous) content(?: here)?"
    r"|rest of (?:the )?(?:file|document|content)|其余[^。]{0,8}保持不变)[\s.…*_]*(?:-->|[\])])?[\s.…*_]*"
)
_INVISIBLE = compile_lazy_pattern(
    "[\x01-\x08\x0b\x0c\u202d\u202e]|\x1b(?!\\[[\\d;]*[A-Za-z])"
    "|(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]"
    "|(?<=[A-Za-z0-9])[\u200b\u2060\ufeff](?= ?[A-Za-z0-9])|[\u200b\u2060\ufeff][\u200b-\u200d\u2060\ufeff]{2}"
)


def find_conflict_markers(path: str, lines: list[str], candidate_lines: list[int]) -> RuleViolations:
    """Yield one violation for each conflict whose markers are among `candidate_lines`."""
    is_in_conflict = False
    for line_number in candidate_lines:
        if marker := _CONFLICT.match(lines[line_number - 1]):
            is_opening = marker[1][0] == "<"
            if is_opening or not is_in_conflict:
                message = "A merge conflict's markers were left here."
                help_text = "Keep the lines that are true, from either side, and delete the marker lines."
                yield "conflict-marker", Violation(path, line_number, 1, message, help_text)
            is_in_conflict = is_opening


def _get_fenced_lines(outline: Outline) -> set[int]:
    return {line + offset for text, line in outline.get_fences() for offset in range(text.count("\n") + 1)}


def _check_fences(path: str, outline: Outline) -> Iterator[Violation]:
    previous_end, is_inverted, outer_fence_line = 0, False, 0
    for text, line in outline.get_fences():
        first, *body_lines = text.rstrip().split("\n")
        opening = _FENCE.match(first)
        preceding_lines, previous_end = outline.lines[previous_end : line - 1], line + len(body_lines)
        if not opening:
            continue
        # In a transcript, "assistant: ```sh" opens a block for its reader. The bare fence that follows closes it.
        is_inverted = not opening[2] and (
            is_inverted or any(_TRAILING_FENCE.search(row[-40:]) for row in preceding_lines if "```" in row)
        )
        if is_inverted:
            continue
        fence, closing = opening[1], body_lines[-1].strip(" \t>") if body_lines else ""
        is_closed = closing.startswith(fence) and not closing.strip(fence[0])
        enclosed_line_count = len(body_lines)
        # A block that an inner fence ended early leaves its own closing fence unmatched further down.
        cut_block_line = 0 if opening[2] else outer_fence_line
        if is_closed:
            # A fence that names a language opens a block. Inside another block, it shows that the first never closed.
            if text.count(fence) < 3:
                continue
            if opening[2].lower() in _NESTING_LANGUAGES:
                outer_fence_line = line
                continue
            inner_fence_indexes = (
                index for index, row in enumerate(body_lines) if re.fullmatch(rf" {{0,3}}{fence}\w[\w+-]*\s*", row)
            )
            enclosed_line_count = next(inner_fence_indexes, 0)
            if cut_block_line and enclosed_line_count:
                outer_fence_line = (
                    line + enclosed_line_count + 1
                    if body_lines[enclosed_line_count].strip("`~ ") in _NESTING_LANGUAGES
                    else 0
                )
        if enclosed_line_count and cut_block_line:
            count_text = format_count(enclosed_line_count, "line")
            message = f"This fence opens a block that swallows {count_text}, where it should close one."
            help_text = (
                f"The block at line {cut_block_line} holds another fence, which ends it early. Give it four backticks."
            )
            yield Violation(path, line, 1, message, help_text, "nested")
        elif enclosed_line_count:
            message = f"This code fence is never closed, so it swallows {format_count(enclosed_line_count, 'line')}."
            yield Violation(path, line, 1, message, f"Add {fence} where the code ends, or remove this fence.")


def _check_joined_rows(path: str, outline: Outline) -> Iterator[Violation]:
    if not any(mark in outline.text for mark in ("-||", ":||", "-| |")):
        return
    for line_number, line in enumerate(outline.prose, 1):
        row = _JOINED_DELIMITER_ROW.match(outline.lines[line_number - 1]) if "--" in line else None
        if row and line_number > 1 and outline.lines[line_number - 2].lstrip().startswith("|"):
            message = "The table's delimiter row and its first row are on one line, so it is no table."
            indent = row[1][: row[1].index("|")]
            fix = Fix((Edit(path, line_number, row.end(1) + 1, row.end() - row.end(1), f"\n{indent}"),))
            yield Violation(path, line_number, row.end() + 1, message, "Break the line here.", "joined", fix=fix)


def _check_tabs(path: str, outline: Outline) -> Iterator[Violation]:
    if "\t" not in outline.text or not _TAB_IN_PATH.search(outline.text):
        return
    fenced_lines = _get_fenced_lines(outline)
    for line_number, line in enumerate(outline.lines, 1):
        match = _TAB_IN_PATH.search(line) if "\t" in line and line_number not in fenced_lines else None
        if match and line.count("`", 0, match.end()) % 2:
            message = "A tab stands where this path had \\t."
            yield Violation(path, line_number, match.end(), message, "Write the backslash and the t again.", "tab")


def _check_tables(path: str, outline: Outline) -> Iterator[Violation]:
    yield from _check_joined_rows(path, outline)
    for text, line in outline.get_text_after_tables():
        if gap := re.match(r"(?:[ \t]*\n)+(?=\|)", text):
            row = line + gap[0].count("\n")
            if outline.lines[row - 1].count("|") > 2 and all(table.first != row for table in outline.tables):
                message = "A blank line splits this table, so the rows after it are no longer rows."
                # Rows of another width may be a second table that lacks its header.
                has_same_width = outline.lines[row - 1].count("|") == outline.lines[line - 2].count("|")
                fix = Fix(line_deletions=(LineDeletion(path, line, row - 1),)) if has_same_width else None
                yield Violation(path, line, 1, message, "Delete the blank line.", fix=fix)


def _check_line_numbers(path: str, outline: Outline) -> Iterator[Violation]:
    if not _LINE_NUMBER_PREFIX.search("\n" + outline.text):
        return
    # An indent of four makes a code block of pasted numbers, so only fences and tables exempt them.
    exempt_lines = _get_fenced_lines(outline).union(*(range(table.first, table.last + 1) for table in outline.tables))
    numbered_lines = [
        line_number
        for line_number, line in enumerate(outline.lines, 1)
        if line_number not in exempt_lines and _LINE_NUMBER_PREFIX.match("\n" + line[:40])
    ]
    if any(re.match(r" *\d+[|→\t](?:\s*$|[#|>*-] ?| *\d+\|)", outline.lines[line - 1]) for line in numbered_lines):
        message = f"Line numbers were pasted in with the text, on {format_count(len(numbered_lines), 'line')}."
        help_text = "Delete the number and bar at the start of each."
        yield Violation(path, numbered_lines[0], 1, message, help_text, "numbers", weight=len(numbered_lines))


def _check_paste_residue(path: str, outline: Outline, triggers: dict[str, list[int]]) -> Iterator[Violation]:
    yield from _check_line_numbers(path, outline)
    yield from _check_tabs(path, outline)
    for line_number in triggers.get("garbled", []):
        # Alone in backticks or quotes, the character is a deliberate mention.
        if replacement := re.search("(?<![`\"'])\ufffd|\ufffd(?![`\"'])", outline.lines[line_number - 1]):
            message = "A character was lost in a bad conversion, which left U+FFFD."
            help_text = "Restore the text from its source, or from git."
            yield Violation(path, line_number, replacement.start() + 1, message, help_text, "garbled")
    # A terminal's colour codes are expected in a code block.
    escape_lines = [
        line_number
        for line_number in triggers.get("invisible", [])
        if _ANSI_ESCAPE.search(outline.prose[line_number - 1])
    ]
    if escape_lines:
        message = (
            f"A terminal's colour codes were pasted in with the text, on {format_count(len(escape_lines), 'line')}."
        )
        column = outline.prose[escape_lines[0] - 1].index("\x1b") + 1
        yield Violation(path, escape_lines[0], column, message, "Delete them.", "colour", weight=len(escape_lines))
    yield from _check_elisions(path, outline, triggers.get("elision", []))


def _check_elisions(path: str, outline: Outline, candidate_lines: list[int]) -> Iterator[Violation]:
    for line_number in candidate_lines:
        line = outline.lines[line_number - 1]
        content = line.strip(" \t>*_-")
        is_marked = content.startswith(("<!--", "[", "(", "…", "...")) or not re.match(r"\s*[-*+] ", line)
        if len(line) < 120 and is_marked and _ELISION.fullmatch(line):
            in_code = any(block.first <= line_number <= block.last for block in outline.code_blocks)
            follows_prose = (
                line_number > 1 and content[:1].isalpha() and outline.lines[line_number - 2].strip()[:1].isalpha()
            )
            if not in_code and not follows_prose:
                message = "This line stands in for content that an edit left out."
                yield Violation(path, line_number, 1, message, "Restore the content from git.", content)


def _check_hidden_text(path: str, outline: Outline, candidate_lines: list[int]) -> Iterator[Violation]:
    matches = [
        (line_number, match)
        for line_number in candidate_lines
        if (match := _INVISIBLE.search(outline.lines[line_number - 1]))
    ]
    matches = [
        (line_number, match)
        for line_number, match in matches
        if match[0] != "\x1b" or outline.prose[line_number - 1][match.start()] != " "
    ]
    if matches:
        line_number, match = matches[0]
        name = unicodedata.name(match[0][0], "a control character").lower()
        message = f"U+{ord(match[0][0]):04X} ({name}) is invisible to a person, and an agent reads it."
        count_text = f" Such characters are on {len(matches)} lines." if len(matches) > 1 else ""
        yield Violation(
            path, line_number, match.start() + 1, message + count_text, "Delete it.", "", weight=len(matches)
        )
    for comment, line, column in outline.comments:
        if not comment.endswith("-->") and "\n" in comment.strip():
            message = "This comment is never closed, so it hides all that follows."
            yield Violation(path, line, column, message, "Add --> where the comment ends.", "comment")


def find_corruption(path: str, outline: Outline, triggers: dict[str, list[int]]) -> RuleViolations:
    """Yield the rule id and violation of each corruption in `outline`. `triggers` selects the lines to scan."""
    if "conflict" in triggers:
        fenced_lines = _get_fenced_lines(outline)
        yield from find_conflict_markers(
            path, outline.lines, [line for line in triggers["conflict"] if line not in fenced_lines]
        )
    for rule_id, violations in (
        ("fence-unclosed", _check_fences(path, outline)),
        ("table-split", _check_tables(path, outline)),
        ("paste-residue", _check_paste_residue(path, outline, triggers)),
        ("hidden-text", _check_hidden_text(path, outline, triggers.get("invisible", []))),
    ):
        for violation in violations:
            yield rule_id, violation
