"""The command line: parses arguments, calls the API and sets the exit code."""
