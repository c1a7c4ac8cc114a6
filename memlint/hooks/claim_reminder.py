"""The part of the post-edit hook that asks whether a new claim replaces an older one."""

from memlint.hooks.session import Session
from memlint.util.formatting import quote_text
from memlint.util.terminal import sanitize_line
from memlint.workspace.snapshot import Snapshot

_MAX_REMINDERS = 3
_HEADING = (
    "memlint: you wrote something that closely resembles an older line. Is the older line replaced? "
    "If so, edit it or run memlint note retire on it. If both hold, do nothing."
)


def format_claim_reminder(session: Session, snapshot: Snapshot, paths: list[str]) -> str:
    """Return the older lines that the edit of `paths` resembles, each once in a session, or "" if there is none."""
    if not any(path in snapshot.documents for path in paths):
        return ""
    from memlint.audit.prevention import find_resembled_claims

    shown_keys = session.state.get("resembled", [])
    pairs = {old.key: (new, old) for new, old in find_resembled_claims(snapshot, paths) if old.key not in shown_keys}
    if not pairs:
        return ""
    keys = list(pairs)[:_MAX_REMINDERS]
    if session.id:
        session.update_state(resembled=[*shown_keys, *keys])
    lines = (
        f"{new.location} resembles {old.location}: {quote_text(old.text, 240)}"
        for new, old in map(pairs.__getitem__, keys)
    )
    return "\n".join([_HEADING, *map(sanitize_line, lines)])
