"""The robot as data: its profile, its sites, its kinematics and what they get wrong."""
