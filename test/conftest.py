"""Being here, this file lets every test import robot_messages and bag_files."""

from importlib.util import find_spec

# The robot's own Python is too old for rosbags.
collect_ignore = [] if find_spec("rosbags") else ["bags", "evaluation", "test_cli.py"]
