"""The stance network, and how it is trained: through a Kalman filter like the one that it will serve."""
