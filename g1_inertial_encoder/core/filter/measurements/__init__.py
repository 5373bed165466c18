"""One file for each measurement: its residual, its Jacobian and its noise."""
