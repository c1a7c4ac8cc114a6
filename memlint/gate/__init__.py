"""The commit gate: checks a change, and fails only on the errors that it adds."""
