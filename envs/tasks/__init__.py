"""Other people's tasks: dm_control, Gymnasium, and users' own MJCF."""
