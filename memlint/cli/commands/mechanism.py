"""memlint mechanism"""

from argparse import ArgumentParser, Namespace

from memlint.cli.actions import add_actions
from memlint.cli.arguments import add_text_argument, get_text_argument
from memlint.cli.writing import run_write
from memlint.operations.mechanisms import plan_mechanism_add, plan_mechanism_update
from memlint.operations.protocols import APPROVED_CONFIDENCE
from memlint.storage.changeset import ChangeSet
from memlint.workspace.snapshot import Snapshot

_ARGUMENTS = 'mech.nutrition.caffeine "Its half-life is five hours." --source "journal:2027-01-04#09:30"'
EXAMPLE = f"memlint mechanism add {_ARGUMENTS}"
_ACTIONS = {
    "add": ("Add a mechanism with its sources.", _ARGUMENTS),
    "update": ("Change a claim or add sources, and list the protocols to review.", _ARGUMENTS),
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = add_actions(parser, _ACTIONS)
    for action in actions.values():
        action.add_argument("id", metavar="ID", help="mech.DOMAIN.NAME")
        add_text_argument(action, "the claim", "CLAIM")
        action.add_argument("--source", action="append", default=[], help="a study or journal:DATE#HH:MM; repeatable")
        action.add_argument("--confidence", type=float, help="from 0 to 1")
    actions["add"].add_argument("--title", default="")
    actions["add"].set_defaults(confidence=APPROVED_CONFIDENCE)


def _plan_action(snapshot: Snapshot, options: Namespace, claim: str) -> ChangeSet:
    if options.action == "update":
        return plan_mechanism_update(snapshot, options.id, claim, options.source, confidence=options.confidence)
    settings = {"title": options.title, "confidence": options.confidence}
    return plan_mechanism_add(snapshot, options.id, claim, options.source, **settings)


def run_command(options: Namespace) -> int:
    claim = get_text_argument(options, required=options.action == "add")
    return run_write(options, lambda snapshot: _plan_action(snapshot, options, claim))
