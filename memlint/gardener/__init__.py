"""The gardener: a branch with the safe fixes and the report, and its pull request."""
