"""From the robot's messages to clean samples. Shared by the node and by replay."""
