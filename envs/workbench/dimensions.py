"""The sizes of the bench and of its arm, in metres.

The origin is on the bench's top, with x to the right, y away from the camera and z up.
"""

import math

from wmladder.envs.core.actions import ActionSpace

FRAME_DT = 0.05  # s between frames
GRAVITY = 9.81  # m/s^2

# The tray: the part of the bench that its rims enclose.
TRAY_LOW = (-0.3, -0.21)
TRAY_HIGH = (0.3, 0.27)
RIM_HEIGHT = 0.035

# The arm turns on its base, and bends at the shoulder, the elbow and the wrist. The hand turns about its own axis.
SHOULDER = (0.0, 0.38, 0.14)
LINK = 0.36  # from the shoulder to the elbow, and from there to the wrist
HAND_LENGTH = 0.18  # from the tip, which lies between the fingers' lower ends, to the wrist
FINGER = (0.007, 0.012, 0.045)  # half extents; the fingers open along the hand's x axis
PALM = (0.06, 0.014, 0.016)
WIDEST = 0.09  # between the open fingers

# The tip's x, y and z, and the hand's yaw in radians. Within these, the left finger is always the one further left.
REACH_LOW = (-0.25, -0.17, 0.004, -math.radians(75))
REACH_HIGH = (0.25, 0.2, 0.2, math.radians(75))

# An action moves the target of the tip and of the yaw, and sets the grip.
STEP = (0.04, 0.04, 0.04, 0.15)  # m or rad in a frame, at an action of 1
OPEN, CLOSED = -1.0, 1.0
GRIP = 4  # its place in an action
ACTIONS = ActionSpace(low=(-1.0,) * 5, high=(1.0,) * 5, rest=(0.0, 0.0, 0.0, 0.0, OPEN), held=(GRIP,))
