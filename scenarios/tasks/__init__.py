"""Scenarios for other people's tasks."""
