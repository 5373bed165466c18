"""Odometry from a log of your own, as arrays.

python examples/from_arrays.py log.npz

The file has `time` (n,) in s, `gyro` and `accel` (n, 3), `quaternion` (n, 4) as w x y z, and `q` and `tau`
(n, 29) in the order of Unitree's SDK. These are LowState's own fields.
"""

import argparse

import numpy as np

from g1_inertial_encoder import G1_JOINTS, Estimator, InputError, Samples, Status, load_body

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("log", type=argparse.FileType("rb"))
log = np.load(parser.parse_args().log)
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

try:
    states = Estimator(body).update(samples)
except InputError as error:  # such as times in milliseconds
    raise SystemExit(error) from None
if not states:
    raise SystemExit("the log gives no state; record at least a second")

x, y, _ = states.position[-1]
print(f"{len(states)} states, {np.mean(states.status == Status.OK):.0%} of them ok")
print(f"The robot ended {x:.2f} m ahead of its start, and {y:.2f} m to the left.")
