"""Records a gardener commit's fixes as git trailers, since a rerun finds those fixes already made."""

import re
from collections import Counter

from memlint.git.client import Git
from memlint.model.records import Finding

_TRAILER_KEY = "Memlint-Fixed"
_TRAILER_VALUE = re.compile(r"(?m)^(?P<count>\d{1,9}) (?P<rule>[a-z0-9-]+)$")
# Version 0.1.0 wrote no trailers, and its branches may still be open.
_FIRST_RELEASE_LINE = re.compile(r"(?m)^Mended: (?P<count>\d{1,9}) (?P<rule>[a-z-]+)$")


def format_fix_trailers(findings: list[Finding]) -> str:
    counts = Counter(finding.rule for finding in findings)
    return "".join(f"{_TRAILER_KEY}: {count} {rule}\n" for rule, count in counts.items())


def read_fix_counts(git: Git, base: str) -> Counter[str]:
    """Return the number of findings that the commits in `base..HEAD` fixed, by rule."""
    counts: Counter[str] = Counter()
    log_format = f"--format=%(trailers:key={_TRAILER_KEY},valueonly)%x00%b"
    fields = git.run_command("log", "-z", log_format, f"{base}..HEAD").split("\0")[:-1]
    for trailers, body in zip(fields[::2], fields[1::2], strict=True):
        for match in _TRAILER_VALUE.finditer(trailers) if trailers else _FIRST_RELEASE_LINE.finditer(body):
            counts[match["rule"]] += int(match["count"])
    return counts
