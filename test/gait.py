"""A G1 that walks and turns, with exact truth: its pelvis and feet follow curves, and Pinocchio finds the joints."""

from functools import lru_cache
from types import SimpleNamespace

import numpy as np
import pinocchio as pin
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation
from squats import BODY, GRAVITY, MODEL

from g1_inertial_encoder.core.samples import Samples

STEP, SWING, WEIGHT = 0.42, 0.33, 33 * 9.81  # s, s, N
SIDES = {"left": 1, "right": -1}
LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
GRID = 0.01


def smooth_step(x):
    x = np.clip(x, 0, 1)
    return x**3 * (10 - 15 * x + 6 * x * x)


class Gait:
    """It walks from `start` until `stop`, and stands otherwise. `twist` turns the pelvis to and fro above the feet."""

    def __init__(self, seconds, speed, turn_rate, start, stop, slope, twist, roll):
        self.seconds, time = seconds, np.arange(-1.5, seconds + 1.5, GRID)
        going = smooth_step(time - start) * smooth_step(stop - time)
        heading = (going * turn_rate).cumsum() * GRID
        path = (going * speed * np.array([np.cos(heading), np.sin(heading)])).cumsum(axis=1).T * GRID
        course = CubicSpline(time, np.column_stack([path, slope * (going * speed).cumsum() * GRID, heading]))

        phase = np.pi * time / STEP
        angles = [
            heading + twist * np.sin(0.8 * time),
            0.05 + 0.03 * going * np.sin(2 * phase),
            roll * going * np.sin(phase),
        ]
        attitude = Rotation.from_euler("ZYX", np.transpose(angles))
        sway = np.column_stack(
            [0.01 * np.sin(1.3 * time), -0.02 * going * np.sin(phase), 0.01 * going * np.cos(2 * phase)]
        )
        position = course(time)[:, :3] + Rotation.from_euler("z", heading[:, None]).apply(sway) + [0, 0, 0.73]
        self._attitude = CubicSpline(time, attitude.as_matrix())
        self._position = CubicSpline(time, position)
        self._imu = CubicSpline(time, position + attitude.apply(BODY.imu_in_base[:3, 3]))

        feet = [self._foot(time, course, side, slope) for side in SIDES.values()]
        bearing = np.array([loaded for *_, loaded in feet])
        force = WEIGHT * (self._position(time, 2) + GRAVITY) / 9.81
        joints, torque = np.zeros((2, len(time), len(BODY.joint_names)))
        for name, (rotation, origin, _), share in zip(SIDES, feet, bearing / bearing.sum(axis=0)):
            columns = [BODY.joint_names.index(f"{name}_{joint}_joint") for joint in LEG]
            in_pelvis = (attitude.inv() * rotation).as_matrix(), attitude.inv().apply(origin - position)
            joints[:, columns], torque[:, columns] = solve_leg(
                name, *in_pelvis, share[:, None] * attitude.inv().apply(force)
            )
        for name, side in SIDES.items():
            joints[:, BODY.joint_names.index(f"{name}_shoulder_pitch_joint")] = 0.2 + 0.2 * side * going * np.cos(phase)
            joints[:, BODY.joint_names.index(f"{name}_elbow_joint")] = 0.9
        self._joints, self._torque = CubicSpline(time, joints), CubicSpline(time, torque)

    @staticmethod
    def _foot(time, course, side, slope):
        """Its rotation, its ankle's position, and how much it bears."""
        strides, within = np.divmod(time + (side < 0) * STEP, 2 * STEP)
        lifted_at = 2 * STEP * strides - (side < 0) * STEP
        places = []
        for stride in (-1, 0):
            place = course(np.clip(lifted_at + SWING / 2 + (2 * stride + 1) * STEP, time[0], time[-1]))
            place[:, :2] += 0.118 * side * np.column_stack([-np.sin(place[:, 3]), np.cos(place[:, 3])])
            places.append(place)
        swung = np.minimum(within / SWING, 1)
        place = places[0] + smooth_step(swung)[:, None] * (places[1] - places[0])
        stepping = np.tanh(np.linalg.norm(places[1] - places[0], axis=1) / 0.03)
        place[:, 2] += 0.035 + 0.06 * stepping * np.sin(np.pi * swung) ** 3
        loaded = smooth_step((within - SWING) / (STEP - SWING)) * smooth_step((2 * STEP - within) / (STEP - SWING))
        rotation = Rotation.from_euler("ZY", np.column_stack([place[:, 3], 0 * time - np.arctan(slope)]))
        return rotation, place[:, :3], 1 - stepping * (1 - loaded) + 1e-6

    def truth(self, time):
        """Of the pelvis, with the twist on its own axes."""
        attitude, spin = self._attitude(time), self._attitude(time).transpose(0, 2, 1) @ self._attitude(time, 1)
        attitude = Rotation.from_matrix(attitude)
        velocity, rate = attitude.inv().apply(self._position(time, 1)), spin[:, [2, 0, 1], [1, 2, 0]]
        return SimpleNamespace(attitude=attitude, position=self._position(time), velocity=velocity, rate=rate)

    def samples(self, rate=200, time=None, orientation=True, noise=1.0, seed=0):
        """With a G1's white noise, and no other fault."""
        time = np.arange(0, self.seconds, 1 / rate) if time is None else time
        truth, rng = self.truth(time), np.random.default_rng(seed)
        gyro = rng.normal(truth.rate, noise * np.array([0.002, 0.002, 0.009]))
        accel = rng.normal(truth.attitude.inv().apply(self._imu(time, 2) + GRAVITY), noise * 0.035)
        joints, torque = rng.normal(self._joints(time), noise * 1e-5), rng.normal(self._torque(time), noise * 0.1)
        return Samples.of(time, gyro, accel, joints, truth.attitude.as_quat() if orientation else None, torque=torque)

    def velocity_errors(self, states):
        return np.linalg.norm(states.velocity - self.truth(states.stamp).velocity, axis=1)

    def pose_errors(self, states):
        """(n, 3) in metres and (n,) in degrees of heading, with the first position and heading aligned."""
        truth = self.truth(states.stamp)
        turns = (Rotation.from_quat(states.orientation) * truth.attitude.inv()).as_rotvec()[:, 2]
        path = Rotation.from_euler("z", -turns[0]).apply(states.position - states.position[0])
        return path - (truth.position - truth.position[0]), np.degrees(np.unwrap(turns) - turns[0])


def solve_leg(side, rotations, origins, forces):
    """The joint angles for these poses of the foot, and the torques that hold these forces under the ankle."""
    data, frame, q = MODEL.createData(), MODEL.getFrameId(f"{side}_ankle_roll_link"), pin.neutral(MODEL)
    columns = [MODEL.joints[MODEL.getJointId(f"{side}_{joint}_joint")].idx_q for joint in LEG]
    q[columns], angles, torques = [-0.4, 0, 0, 0.8, -0.4, 0], [], []
    for row, (rotation, origin, force) in enumerate(zip(rotations, origins, forces)):
        for _ in range(3 if row else 10):
            jacobian = pin.computeFrameJacobian(MODEL, data, q, frame)[:, columns]
            pin.framesForwardKinematics(MODEL, data, q)
            q[columns] += np.linalg.solve(jacobian, pin.log6(data.oMf[frame].actInv(pin.SE3(rotation, origin))).vector)
        push = force @ rotation
        angles.append(q[columns])
        torques.append(-np.r_[push, np.cross([0.03, 0, -0.035], push)] @ jacobian)
    return angles, torques


@lru_cache(maxsize=None)
def gait(seconds=8, speed=0.5, turn_rate=0.4, start=-1.4, stop=np.inf, slope=0.0, twist=0.0, roll=0.03):
    return Gait(seconds, speed, turn_rate, start, stop, slope, twist, roll)
