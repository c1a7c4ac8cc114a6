"""memlint log"""

from argparse import ArgumentParser, Namespace

from memlint.api.writing import Planner
from memlint.cli.arguments import add_date_argument, add_text_argument, get_text_argument
from memlint.operations.daily_log import plan_log, plan_log_removal

EXAMPLE = """memlint log caffeine "08:30 95mg coffee"
  memlint log caffeine "08:30 60mg tea" --replace
  memlint log caffeine 08:30 --remove
  memlint log caffeine none
  memlint log sleep.quality 4
  memlint log routine.walk done"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "field", metavar="FIELD", help="meals, snacks, workouts, caffeine, sleep.KEY, routine.NAME or metrics.NAME"
    )
    add_text_argument(parser, "the value", "VALUE")
    add_date_argument(parser, "--date", help="an earlier day to fill in")
    correction = parser.add_mutually_exclusive_group()
    correction.add_argument("--replace", action="store_true", help="correct the entry that has the same time")
    correction.add_argument("--remove", action="store_true", help="retract the value, or the entry at the time VALUE")


def create_planner(options: Namespace) -> Planner:
    value = get_text_argument(options, required=not options.remove)
    if options.remove:
        return lambda snapshot: plan_log_removal(snapshot, options.field, value, day=options.date)
    return lambda snapshot: plan_log(snapshot, options.field, value, day=options.date, replace=options.replace)
