"""Formats a change set as a unified diff that is safe to print."""

from memlint.parsing.encoding import decode_text
from memlint.parsing.secrets import mask_secrets
from memlint.storage.changeset import ChangeSet, hash_content
from memlint.util.errors import UnreadableError
from memlint.util.terminal import sanitize_line


def _mask_content(content: bytes | None) -> bytes | None:
    if not content:
        return content
    try:
        return mask_secrets(decode_text(content)).encode(errors="replace")
    except UnreadableError:
        return f"(not text: {len(content):,} bytes, SHA-256 {hash_content(content)})\n".encode()


def format_diff(change_set: ChangeSet) -> str:
    """Return the diff of `change_set`, sorted by path, with secrets masked and control characters escaped."""
    # Whole files are masked, since a hunk may hold only the middle of a multi-line secret.
    masked_changes = tuple(
        change._replace(original=_mask_content(change.original), content=_mask_content(change.content))
        for change in sorted(change_set.changes, key=lambda change: change.path)
    )
    lines = ChangeSet(masked_changes).format_diff().split("\n")
    return "\n".join("\t".join(map(sanitize_line, line.split("\t"))) for line in lines)
