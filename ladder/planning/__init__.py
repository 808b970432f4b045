"""Rung 7's closed loop: planners, the episode, and the baselines."""
