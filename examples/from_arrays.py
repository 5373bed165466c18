"""Odometry from a log of your own, as arrays.

python examples/from_arrays.py log.npz

The file has `time` (n,) in s, `gyro` and `accel` (n, 3), `quaternion` (n, 4) as w x y z, and `q` and `tau`
(n, 29) in the order of Unitree's SDK. These are LowState's own fields.
"""

import sys

import numpy as np

from g1_inertial_encoder import G1_JOINTS, Estimator, Samples, Status, load_body

log = np.load(sys.argv[1])
body = load_body("g1_29dof")
columns = [G1_JOINTS.index(name) for name in body.joint_names]
samples = Samples.of(
    log["time"],
    log["gyro"],
    log["accel"],
    log["q"][:, columns],
    orientation=log["quaternion"][:, [1, 2, 3, 0]],
    torque=log["tau"][:, columns],
)

states = Estimator(body).update(samples)

x, y, _ = states.position[-1]
print(f"{len(states)} states, {np.mean(states.status == Status.OK):.0%} of them ok")
print(f"The robot ended {x:.2f} m ahead of its start, and {y:.2f} m to the left.")
