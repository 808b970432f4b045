"""The workbench's readout: pose each figure until the scene, as drawn, is the frame.

A figure is the arm or one object, as in `envs/workbench/rig.py`. Images are float32 [3, H, W], in 8-bit levels.
"""
