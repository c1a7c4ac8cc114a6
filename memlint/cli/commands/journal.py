"""memlint journal"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from memlint.api.writing import Planner
from memlint.cli.arguments import add_text_argument, get_text_argument
from memlint.operations.journal import plan_journal

EXAMPLE = 'memlint journal User "Slept badly again."'


def _parse_time(text: str) -> str:
    if not re.fullmatch(r"(?:[01]?\d|2[0-3]):[0-5]\d", text):
        raise ArgumentTypeError(f"{text} is not a 24-hour time such as 09:12")
    return text.zfill(5)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("role", metavar="ROLE", help="User, Agent, Dashboard or System")
    add_text_argument(parser, "kept word for word")
    parser.add_argument("--time", type=_parse_time, metavar="HH:MM", help="by default, now")


def create_planner(options: Namespace) -> Planner:
    text = get_text_argument(options)
    return lambda snapshot: plan_journal(snapshot, options.role, text, time=options.time)
