"""Worlds other than the tabletop: dm_control and Gymnasium tasks, and users' own MJCF."""
