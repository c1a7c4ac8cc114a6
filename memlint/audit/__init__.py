"""The audit: selects the claims worth judging, brings their evidence, and stores an agent's verdicts."""
