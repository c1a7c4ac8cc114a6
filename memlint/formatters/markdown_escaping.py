"""Memory text inside Markdown that GitHub will render."""

import re

from memlint.util.terminal import sanitize_line


def escape_markdown(text: str) -> str:
    """Escape `text` so that it creates no markup, user mention, issue-closing reference or link."""
    text = re.sub(r"[\\`*_\[\]<>|~&$]|^[-+=]", r"\\\g<0>", sanitize_line(text).replace("\u200b", ""))
    return re.sub(r"(?i)@(?=\w)|#|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", "\\g<0>\u200b", text).replace("#", r"\#")
