from memlint.cli.main import launch

raise SystemExit(launch())
