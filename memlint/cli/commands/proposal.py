"""memlint proposal"""

import json
from argparse import ArgumentParser, Namespace

from memlint.analysis.proposals import list_proposals
from memlint.api.loading import open_snapshot
from memlint.cli.actions import add_actions, add_approval_arguments, get_approval
from memlint.cli.arguments import add_text_argument, get_text_argument
from memlint.cli.writing import run_write
from memlint.operations.proposals import plan_proposal_approve, plan_proposal_reject
from memlint.operations.protocols import APPROVED_CONFIDENCE
from memlint.search.recall import find_similar_retired_rules
from memlint.util.terminal import sanitize_line
from memlint.workspace.snapshot import Snapshot

EXAMPLE = 'memlint proposal list\n  memlint proposal reject "no coffee" "I sleep fine"'
_ACTIONS = {
    "list": ("List the pending protocols and captured principles.", "--all"),
    "approve": ("Put a proposal in force.", '"no coffee" --approved-by journal:2027-01-04#09:30'),
    "reject": ("Archive a proposal with the reason.", '"no coffee" "I sleep fine"'),
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = add_actions(parser, _ACTIONS)
    actions["list"].add_argument("--all", action="store_true", help="principles older than the captures window too")
    for name in ("approve", "reject"):
        actions[name].add_argument("id", metavar="ID", help="the proposal's id, or some words of its text")
    actions["approve"].add_argument("--confidence", type=float, default=APPROVED_CONFIDENCE, help="from 0.5 to 1")
    add_approval_arguments(actions["approve"])
    add_text_argument(actions["reject"], "one line", "REASON")


def _format_proposals(snapshot: Snapshot, options: Namespace) -> str:
    entries = [
        (proposal, [rule.mention for rule in find_similar_retired_rules(snapshot, proposal.text)])
        for proposal in list_proposals(snapshot, options.all)
    ]
    if options.format == "json":
        proposals = [proposal._asdict() | {"resembles": mentions} for proposal, mentions in entries]
        return json.dumps({"proposals": proposals}, indent=2)
    lines = []
    for proposal, mentions in entries:
        lines.append(f"{proposal.id}  {proposal.kind:9}  {proposal.text}")
        lines += [f"  It resembles {mention}." for mention in mentions]
    return "\n".join(map(sanitize_line, lines)) or "No proposal is pending."


def run_command(options: Namespace) -> int:
    if options.action == "list":
        with open_snapshot(options.directory, options.today) as snapshot:
            print(_format_proposals(snapshot, options))
        return 0
    if options.action == "reject":
        reason = get_text_argument(options)
        return run_write(options, lambda snapshot: plan_proposal_reject(snapshot, options.id, reason))
    settings = {"confidence": options.confidence, "approval": get_approval(options)}
    return run_write(options, lambda snapshot: plan_proposal_approve(snapshot, options.id, **settings))
