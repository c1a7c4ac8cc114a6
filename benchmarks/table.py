"""The results as a Markdown table."""

from benchmarks.cases import Case
from benchmarks.corpus import Corpus
from benchmarks.measure import Timing

HEADER = (
    "| Case | Repo | memlint | Peak | Peer | Peer's time | Peer's peak | Peer / memlint |\n"
    "|---|---|--:|--:|---|--:|--:|--:|"
)


def format_row(case: Case, corpus: Corpus, subject: Timing, peer: Timing) -> str:
    cells = [
        case.name,
        corpus.label,
        *_format_timing(subject),
        case.peer.tool.label,
        *_format_timing(peer),
        _format_ratio(subject, peer),
    ]
    return f"| {' | '.join(cells)} |"


def _format_timing(timing: Timing) -> tuple[str, str]:
    bound = "> " if timing.timed_out else ""
    return f"{bound}{timing.seconds:.2f} s", f"{bound}{timing.peak_bytes / 1e6:.0f} MB"


def _format_ratio(subject: Timing, peer: Timing) -> str:
    if subject.timed_out and peer.timed_out:
        return "unknown"
    bound = "> " if peer.timed_out else "< " if subject.timed_out else ""
    return f"{bound}{peer.seconds / subject.seconds:.2f}x"
