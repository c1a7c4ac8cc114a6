"""The weekly report, the daily questions and the summary of changes."""
