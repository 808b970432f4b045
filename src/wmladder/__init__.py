"""Test what a video world model can and cannot do."""
