"""Rung 7's hand-written controller. Points and vectors on the table are complex numbers, x + iy, in metres."""
