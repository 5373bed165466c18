"""The Kalman filter, its measurements and its output. docs/filter.md has the equations."""
