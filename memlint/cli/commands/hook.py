"""memlint hook"""

import json
import sys
from argparse import ArgumentParser, Namespace

from memlint.hooks.dispatch import EVENTS, dispatch_event

EXAMPLE = "echo '{}' | memlint hook session-start"
_MAX_INPUT_BYTES = 64 * 2**20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("event", choices=EVENTS, metavar="EVENT", help=", ".join(EVENTS))


def _read_payload() -> dict[str, object] | None:
    """Return the JSON object on stdin, or None if stdin holds anything else."""
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_INPUT_BYTES)
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace") or "{}")
    except ValueError, RecursionError:
        return None
    return payload if isinstance(payload, dict) else None


def run_command(options: Namespace) -> int:
    """Print the response. `main` converts any error to a notice and exit code 0."""
    if response := dispatch_event(options.event, _read_payload(), options.directory, options.today):
        print(response if isinstance(response, str) else json.dumps(response))
    return 0
