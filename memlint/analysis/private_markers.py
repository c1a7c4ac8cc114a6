"""Detects the `private` marker. A typo in the marker must not publish the file."""

import re
from contextlib import suppress

from memlint.model.records import Document
from memlint.util.errors import UnreadableError
from memlint.workspace.snapshot import Snapshot

_FRONT_MATTER = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:--+|\+\+\+)(.*?)(?:[\r\n](?:--|\+\+\+)|\Z)", re.DOTALL
)
_SETTING = re.compile(rb"""(?im)(?:^|[\r{,])[ \t]*["']?(?:is[_-]?)?([a-z]{6,8})["']?\s*[:=][ \t]*["']?(\w*)""")
_JSON_MARKER = re.compile(rb"""(?i)["']?\bprivate["']?\s*:\s*["']?(?:true|yes|on|1)\b""")
_FALSE_VALUES = ("false", "no", "off", "0", "none", "null", "")


def is_marked_private(snapshot: Snapshot, document: Document) -> bool:
    """Return whether `document` is private. The raw bytes count too, in case of a bad encoding or front matter."""
    from rapidfuzz.distance import OSA  # Slow to import, and the hooks do not need it.

    if str(document.front_matter.get("private")).lower() not in _FALSE_VALUES:
        return True
    with suppress(UnreadableError):
        data = snapshot.tree.read_file(document.path).replace(b"\0", b"")
        if document.path.lower().endswith(".json"):
            return bool(_JSON_MARKER.search(data))
        settings = _SETTING.findall(front_matter[1].lower()) if (front_matter := _FRONT_MATTER.match(data)) else []
        return any(OSA.distance(key, b"private") < 2 and value.decode() not in _FALSE_VALUES for key, value in settings)
    return False


def find_private_paths(snapshot: Snapshot) -> set[str]:
    return {path for path, document in snapshot.documents.items() if is_marked_private(snapshot, document)}
