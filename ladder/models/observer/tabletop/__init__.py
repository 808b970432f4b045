"""The observer on the tabletop: a Kalman filter whose model of motion is the simulator."""
