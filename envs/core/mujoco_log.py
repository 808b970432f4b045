"""MuJoCo's log."""

import mujoco


def keep_no_log_file() -> None:
    """Stop MuJoCo from writing its warnings to MUJOCO_LOG.TXT in the working directory."""
    config = mujoco.MjLogConfig.get()
    config.logto_file = False
    config.set()
