"""Tests of site_plugin."""
