"""Updates an existing transcript archive, since agents delete their old transcripts."""

import os

from memlint.hooks.session import Session
from memlint.search.archive_location import get_archive_directory
from memlint.util.errors import MemlintError


def update_existing_archive(session: Session) -> str:
    """Update the archive if `search --transcripts` has created it. Return a notice on failure, else ""."""
    if not os.path.isdir(get_archive_directory(session.project_root.root)):
        return ""
    try:
        from memlint.search.transcript_archive import update_archive

        update_archive(session.project_root.root, str(session.payload.get("transcript_path") or ""))
    except (MemlintError, OSError, ImportError) as error:  # ImportError: Python was built without zstd.
        return f"memlint could not update the transcript archive: {error}"
    return ""
