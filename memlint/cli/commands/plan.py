"""memlint plan"""

from argparse import ArgumentParser, Namespace

from memlint.api.writing import Planner
from memlint.cli.arguments import add_date_argument, add_text_argument, get_text_argument
from memlint.operations.day_plan import plan_day

EXAMPLE = 'memlint plan "walk 07:00 20min" "deep_work 09:00-11:00, no mail" stretch'


def add_arguments(parser: ArgumentParser) -> None:
    add_text_argument(parser, '"ID [HH:MM[-HH:MM]] [Nmin][, NOTE]", one for each argument or line', "ITEM")
    add_date_argument(parser, "--date", help="a later day to plan")
    parser.add_argument("--override", action="store_true", help="the person's own plan, which a later one keeps")


def create_planner(options: Namespace) -> Planner:
    lines = options.text if options.text and options.text != ["-"] else get_text_argument(options).splitlines()
    items = [line for line in lines if line.strip()]
    return lambda snapshot: plan_day(snapshot, items, day=options.date, is_override=options.override)
