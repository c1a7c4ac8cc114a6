"""Finds UTF-8 text that was decoded as Windows-1252 or Latin-1, and computes the edits that reverse that."""

import re
from collections.abc import Iterator

from memlint.model.records import Edit, Fix, Violation
from memlint.parsing.markdown import Outline
from memlint.util.formatting import format_count

_BYTES_BY_CHARACTER = {chr(byte): byte for byte in range(0x80, 0x100)} | {
    character: byte for byte in range(0x80, 0xA0) if (character := bytes([byte]).decode("cp1252", "ignore"))
}
_CONTINUATION = "[" + "".join(character for character, byte in _BYTES_BY_CHARACTER.items() if byte < 0xC0) + "]"
_SEQUENCES = re.compile(rf"(?:[Â-ß]{_CONTINUATION}|[à-ï]{_CONTINUATION}{{2}}|[ð-ô]{_CONTINUATION}{{3}})+")
# An accented capital before punctuation, as in "IRMÃ”", is also a valid sequence, so not every sequence is evidence.
_CERTAIN_START = re.compile(r"(?<![A-Z])[ÂÃ]|[ÂÃ][^’”»…—–\xa0]|â|ðŸ|ï[¸¼»]|.{4}")
_LOSSY_SEQUENCE = re.compile(rf"â€(?!{_CONTINUATION})")
_BOX_DRAWING = re.compile("â[”•]")
_DISCUSSES_ENCODING = re.compile(r"(?i)mojibake|garbled|utf-?8|1252|latin-?1|8859|乱码|文字化け")


def _decode_sequences(text: str) -> str:
    """Return the original of `text`, or "" if its bytes are not valid UTF-8."""
    try:
        return bytes(_BYTES_BY_CHARACTER[character] for character in text).decode()
    except UnicodeDecodeError:
        return ""


def _iter_edits(path: str, line_number: int, line: str) -> Iterator[Edit]:
    matches = [match for match in _SEQUENCES.finditer(line) if _decode_sequences(match[0])]
    certain_matches = [match for match in matches if _CERTAIN_START.match(line, match.start(), match.end())]
    is_wholly_misdecoded = bool(certain_matches) and _SEQUENCES.sub("", line).isascii()
    for match in matches if is_wholly_misdecoded else certain_matches:
        yield Edit(path, line_number, match.start() + 1, len(match[0]), _decode_sequences(match[0]))


def find_mojibake(path: str, outline: Outline, candidate_lines: list[int]) -> Iterator[Violation]:
    """Yield one violation for all of `candidate_lines`. Code is a deliberate sample, except for a directory tree."""
    edits: list[Edit] = []
    positions: list[tuple[int, int]] = []
    for line_number in candidate_lines:
        source, line = outline.lines[line_number - 1], outline.prose[line_number - 1]
        if _DISCUSSES_ENCODING.search(source):
            continue
        if _BOX_DRAWING.search(source) and not outline.visible[line_number - 1].strip():
            line = source
        if line_edits := list(_iter_edits(path, line_number, line)):
            edits += line_edits
            positions.append((line_number, line_edits[0].column))
        elif lossy_sequence := _LOSSY_SEQUENCE.search(line):
            positions.append((line_number, lossy_sequence.start() + 1))
    if positions:
        message = f"UTF-8 was decoded as Windows-1252 and saved again, on {format_count(len(positions), 'line')}."
        help_text = "Restore the original characters, and make the tool that wrote them use UTF-8."
        fix = Fix(tuple(edits)) if edits else None
        yield Violation(path, *positions[0], message, help_text, "mojibake", weight=len(positions), fix=fix)
