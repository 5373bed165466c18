"""Reading rosbags of any age and state, without ROS."""
