"""memlint protocol"""

import json
from argparse import ArgumentParser, Namespace

from memlint.analysis.pending_approvals import is_pending
from memlint.analysis.retired_rules import compute_rule_id
from memlint.api.loading import open_snapshot
from memlint.api.proposals import plan_protocol_add
from memlint.cli.actions import add_actions, add_approval_arguments, get_approval
from memlint.cli.arguments import add_text_argument, get_text_argument
from memlint.cli.writing import run_write
from memlint.operations.protocols import plan_protocol_retire, plan_protocol_review
from memlint.storage.changeset import ChangeSet
from memlint.util.terminal import align_columns
from memlint.workspace.snapshot import Snapshot

EXAMPLE = 'memlint protocol add "No coffee after two." --why "Caffeine lasts five hours." --topic nutrition'
_ACTIONS = {
    "list": ("List the protocols with their ids.", ""),
    "add": ("Add a protocol. An agent's is a proposal.", '"No coffee after two." --why "Caffeine lasts five hours."'),
    "review": ("Record that a protocol still follows from its mechanism.", '"no coffee" --why "It lasts six hours."'),
    "retire": ("Move a protocol to the archive with the reason.", '"no coffee" "I gave up coffee"'),
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = add_actions(parser, _ACTIONS)
    for name in ("review", "retire"):
        actions[name].add_argument("id", metavar="ID", help="the protocol's id, some of its words, or PATH:LINE")
    for name in ("add", "review"):
        actions[name].add_argument("--why", default="", required=name == "add", help="its reason, in one line")
        actions[name].add_argument("--mechanism", default="", metavar="ID", help="the mechanism that it rests on")
    for name in ("add", "review", "retire"):
        add_approval_arguments(actions[name])
    add_text_argument(actions["add"], "the rule, in one line")
    actions["add"].add_argument("--topic", default="")
    actions["add"].add_argument("--confidence", type=float, help="from 0 to 1; below 0.5 it is a proposal")
    actions["review"].add_argument("--rule", default="", metavar="TEXT", help="a new wording")
    add_text_argument(actions["retire"], "one line", "REASON")


def _format_protocols(snapshot: Snapshot, output_format: str) -> str:
    rows: list[tuple[str, ...]] = [
        (compute_rule_id(rule.rule), "pending" if is_pending(rule) else "in force", rule.topic, rule.rule)
        for rule in snapshot.protocols
    ]
    if output_format == "json":
        keys = ("id", "state", "topic", "rule")
        return json.dumps({"protocols": [dict(zip(keys, row, strict=True)) for row in rows]}, indent=2)
    return "\n".join(align_columns(rows, "")) or "There is no protocol."


def _plan_action(snapshot: Snapshot, options: Namespace, text: str) -> ChangeSet:
    if options.action == "retire":
        return plan_protocol_retire(snapshot, options.id, text, approval=get_approval(options))
    settings = {"why": options.why, "mechanism": options.mechanism, "approval": get_approval(options)}
    if options.action == "review":
        return plan_protocol_review(snapshot, options.id, rule=options.rule, **settings)
    return plan_protocol_add(snapshot, text, topic=options.topic, confidence=options.confidence, **settings)


def run_command(options: Namespace) -> int:
    if options.action == "list":
        with open_snapshot(options.directory, options.today) as snapshot:
            print(_format_protocols(snapshot, options.format))
        return 0
    text = get_text_argument(options) if "text" in options else ""
    return run_write(options, lambda snapshot: _plan_action(snapshot, options, text))
