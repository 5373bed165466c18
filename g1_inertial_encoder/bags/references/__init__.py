"""References: finding one, reading it, and aligning it with the robot by the raw IMU and joints."""
