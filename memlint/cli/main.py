"""The command line: dispatches to a command, and converts errors to exit codes."""

import importlib
import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Sequence

from memlint import __version__
from memlint.cli.arguments import CommandParser, add_common_arguments
from memlint.cli.interpreter import configure_interpreter, import_msgspec, run_without_teardown
from memlint.util.errors import InvalidArgumentError, MemlintError

# Only the command that runs is imported.
_COMMAND_GROUPS = {
    "find problems": {
        "check": "Check the memory, or what a commit does to it.",
        "status": "Show layouts, budgets, what each agent loads, and what is due.",
        "audit": "List the claims worth judging, and store verdicts on them.",
        "changes": "Show what really changed since a commit, entry by entry.",
        "integrity": "Compare each day's journal with its daily log.",
        "rules": "List the rules.",
        "explain": "Print a rule's page, or a skill such as memlint-tidy.",
    },
    "repair": {
        "note": "Move, split, merge or retire a note, with every reference to it.",
        "garden": "Commit the safe fixes and the report to a branch of their own.",
    },
    "set up": {
        "init": "Set up the commit checks, CI and agent hooks, or remove them.",
        "mcp": "Serve the memory to any agent, as an MCP server on stdio.",
        "model": "Download the embedding model that search and audit can use.",
    },
    "read the memory": {
        "search": "Search the memory.",
        "context": "Print what an agent should read.",
        "brief": "Build BRIEF.md.",
        "why": "Walk from a rule to its mechanism and sources, and back.",
        "graph": "Export the knowledge graph.",
        "report": "Report on the week: what needs a decision, and what is rotting.",
        "nudge": "Give the questions most worth asking this morning.",
        "site": "Build or serve the chart, a website of the memory.",
    },
    "record": {
        "capture": "Add one line to the capture log.",
        "loop": "Open, list, defer and close open loops.",
        "focus": "Set the current focus and its deadline.",
        "card": "Write a session card.",
        "debrief": "Write this session's debrief.",
        "decide": "Record a decision.",
        "journal": "Add an entry to today's journal, word for word.",
        "log": "Record one fact in both the daily log and the journal.",
        "plan": "Store the day's plan in the daily log.",
    },
    "propose and approve rules": {
        "proposal": "List, approve and reject pending rules and principles.",
        "protocol": "List, add, review and retire protocols.",
        "mechanism": "Add or update a mechanism.",
    },
    "called by agents, git and CI": {
        "hook": "Answer a hook of Claude Code or Codex.",
        "merge": "Join two versions of a log, as git's merge driver.",
        "inbox": "Apply or list the requests that the chart has written.",
    },
}
COMMANDS = {name: summary for group in _COMMAND_GROUPS.values() for name, summary in group.items()}


def _find_command_name(arguments: Sequence[str]) -> str:
    """Return the first argument that is neither an option nor an option's value."""
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if not argument.startswith("-") and previous not in ("-C", "--today"):
            return argument
    return ""


def _configure_command(parser: ArgumentParser, name: str) -> None:
    module = importlib.import_module(f"memlint.cli.commands.{name}")
    parser.epilog = f"example:\n  {module.EXAMPLE}"
    module.add_arguments(parser)
    if hasattr(module, "create_planner"):
        from memlint.cli.writing import add_dry_run_argument, run_write

        add_dry_run_argument(parser)
        parser.set_defaults(run_command=lambda options: run_write(options, module.create_planner(options)))
    else:
        parser.set_defaults(run_command=module.run_command)
    add_common_arguments(parser)


def _format_command_groups() -> str:
    return "\n\n".join(
        "\n".join([f"{title}:", *(f"  {name:<11}{summary}" for name, summary in group.items())])
        for title, group in _COMMAND_GROUPS.items()
    )


def _build_parser(command_names: Collection[str]) -> CommandParser:
    """Return a parser for `command_names`, or if that is empty, one that lists all commands without arguments."""
    description = "A linter and a chart for the memory that AI agents keep in git."
    parser = CommandParser(
        prog="memlint",
        description=description if command_names else f"{description}\n\n{_format_command_groups()}",
        epilog="example:\n  memlint check\n\nExit 0: fine. 1: errors found. 2: could not run.",
    )
    parser.add_argument("--version", action="version", version=f"memlint {__version__}")
    parser.add_argument("--completion", choices=("bash", "zsh", "fish"), help="print a script that completes commands")
    parser.set_defaults(directory=".", today=None)
    add_common_arguments(parser)
    subparsers = parser.add_subparsers(
        dest="command",
        metavar="COMMAND",
        prog=parser.prog,
        help="one of the commands above; add --help for its options",
    )
    for name in command_names or COMMANDS:
        if command_names:
            _configure_command(subparsers.add_parser(name, help=COMMANDS[name], description=COMMANDS[name]), name)
        else:  # With `help`, argparse would list the commands again, ungrouped.
            subparsers.add_parser(name)
    return parser


def _parse_arguments(parser: CommandParser, arguments: Sequence[str]) -> Namespace:
    options, extra_arguments = parser.parse_known_args(arguments)
    if not extra_arguments:
        return options
    has_unknown_option = any(word.startswith("-") and word != "-" and " " not in word for word in extra_arguments)
    if has_unknown_option or getattr(options, "text", None) is None:
        command = " ".join(filter(None, [options.command, getattr(options, "action", "")]))
        raise InvalidArgumentError(
            f"unrecognized arguments: {' '.join(extra_arguments)}. See memlint {command} --help."
        )
    # argparse gives a positional list only the words before the first option.
    options.text += extra_arguments
    return options


def _dispatch_command(arguments: Sequence[str], command_name: str) -> int:
    parser = _build_parser([command_name] if command_name in COMMANDS else [])
    options = _parse_arguments(parser, arguments)
    if options.completion:
        import shtab

        print(shtab.complete(_build_parser(COMMANDS), options.completion))
        return 0
    if options.command is None:
        parser.print_help()
        return 2
    exit_code: int = options.run_command(options)
    sys.stdout.flush()
    return exit_code


def _report_error(message: str, command_name: str) -> int:
    """Print `message` with secrets masked, and return the exit code."""
    from memlint.parsing.secrets import mask_secrets
    from memlint.util.terminal import sanitize_line

    message = sanitize_line(mask_secrets(message))
    if command_name != "hook":
        print(f"memlint: {message}", file=sys.stderr)
        return 2
    import json

    # An agent treats exit code 2 as "block", and hides stderr. Claude Code and Codex both show a systemMessage.
    print(json.dumps({"systemMessage": f"memlint's hook did not run: {message}"}))
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default `sys.argv`, and return the exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows, CRLF would break the completion script, and push a hook's response over its size limit.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    arguments = sys.argv[1:] if arguments is None else arguments
    if list(arguments[:1]) == ["help"]:
        arguments = [*arguments[1:], "--help"]
    command_name = _find_command_name(arguments)
    try:
        return _dispatch_command(arguments, command_name)
    except BrokenPipeError:
        # The flush at exit would raise the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (MemlintError, OSError) as error:
        return _report_error(str(error), command_name)
    except Exception as error:
        if os.environ.get("MEMLINT_DEBUG"):
            raise
        message = f"This is a fault in memlint ({type(error).__name__}). MEMLINT_DEBUG=1 shows where."
        return _report_error(message, command_name)
    except KeyboardInterrupt:
        return 130


def launch() -> int:
    """Configure the interpreter and call `main`. This is the console script's entry point."""
    configure_interpreter()
    if _find_command_name(sys.argv[1:]) == "check":  # Most calls of a hook or a writer need no msgspec.
        import_msgspec()
    return run_without_teardown(main)
