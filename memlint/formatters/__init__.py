"""Serializes findings, reports and graphs as text, Markdown, JSON and other formats."""
