"""One module per command, listed in `memlint.cli.main.COMMANDS`.

A module defines `EXAMPLE`, `add_arguments(parser)`, and either `run_command(options)`, which returns the exit code, or
`create_planner(options)`, which makes it a writing command with the write lock and `--dry-run`.
"""
