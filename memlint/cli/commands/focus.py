"""memlint focus"""

from argparse import ArgumentParser, Namespace

from memlint.api.writing import Planner
from memlint.cli.arguments import add_date_argument, add_text_argument, get_text_argument
from memlint.operations.focus import plan_focus

EXAMPLE = 'memlint focus "Finish the thesis" --due 2027-03-01'


def add_arguments(parser: ArgumentParser) -> None:
    add_text_argument(parser, "one line", "TITLE")
    add_date_argument(parser, "--due", help="its deadline; without this, it has none")


def create_planner(options: Namespace) -> Planner:
    title = get_text_argument(options)
    return lambda snapshot: plan_focus(snapshot, title, due=options.due)
