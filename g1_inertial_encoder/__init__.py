"""Odometry for the Unitree G1 from its pelvis IMU and joints."""
