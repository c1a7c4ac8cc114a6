"""Handles the hook events of Claude Code and Codex."""
