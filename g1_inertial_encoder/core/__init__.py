"""The estimator: blocks of samples in, states out. Free of ROS, bags and torch."""
