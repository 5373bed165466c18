"""Public logs of real robots, read from clones at fixed commits, beside plain leg odometry."""

from __future__ import annotations

import argparse
import io
import json
import math
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Iterator
from xml.etree import ElementTree

import numpy as np
from peer_gtsam import contact_points
from scipy.spatial.transform import Rotation

from g1_inertial_encoder import Estimator, Samples, load_body
from g1_inertial_encoder.bags.recording import Recording
from g1_inertial_encoder.bags.references.reference import Reference, interpolate
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.evaluation.metrics import in_frame_of, rms
from g1_inertial_encoder.inputs.retiming import Retimer

REPOSITORIES = {
    "g1": "mizuharaa/unitree_g1_dance",
    "icub": "ami-iit/paper_ramadoss_2021_icra_proprioceptive-base-estimator",
    "t1": "Freshhhhh-LC/Legged_odom",
    "t1-urdf": "BoosterRobotics/booster_gym",
}
PROFILES = Path(__file__).parents[1] / "docs" / "examples"
G1_STANDS = 1.5, 177.0  # s; then it takes four small steps
LEG = "hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"
ICUB_JOINTS = [
    *(f"{part}_{axis}" for part in ("neck", "torso") for axis in ("pitch", "roll", "yaw")),
    *(f"{side}_{joint}" for side in "lr" for joint in ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow")),
    *(f"{side}_{joint}" for side in "lr" for joint in LEG),
]
T1_BACKLOG, T1_SPAN = 8, 1.5  # rows at a clip's start; s over which a velocity is taken
T1_FEWEST_POSES, T1_FASTEST = 30, 3.0  # and m/s, beyond which a clip's motion capture has failed


def rows(arguments: argparse.Namespace) -> Iterator[list[str]]:
    if arguments.g1:
        yield from g1(arguments.g1, arguments.model)
    if arguments.icub:
        yield from icub(arguments.icub, arguments.model)
    if arguments.t1:
        yield from t1(arguments.t1, arguments.t1_urdf, arguments.model)


def g1(clone: Path, model: str | None) -> Iterator[list[str]]:
    log = np.load(io.BytesIO(git(clone, "show", "88d6ca6:data/telemetry/20260706-094401_stage0_onboard-standby.npz")))
    body, time = load_body("g1_29dof"), (log["lowstate_tick"] - log["lowstate_tick"][0]) / 1000
    columns = [list(log["joint_order"]).index(name) for name in body.joint_names]
    quaternion, torque = np.roll(log["imu_quat"], -1, axis=1), log["tau_est"][:, columns]
    samples = Samples.of(time, log["gyro"], log["accel"], log["q"][:, columns], quaternion, torque=torque)
    marks = [each.at(np.array([*G1_STANDS, time[-1] - 0.1])) for each in both_paths(body, samples, model)]
    shifts = [np.linalg.norm(np.diff(each.position, axis=0), axis=1) for each in marks]
    turns = [math.degrees(abs((each.attitude[1] * each.attitude[0].inv()).as_rotvec()[2])) for each in marks]
    yield ["Unitree G1, stands for 3 minutes", "Shift, m", *(f"{shift[0]:.3f}" for shift in shifts)]
    yield ["", "Turn, °", *(f"{turn:.2f}" for turn in turns)]
    yield [
        "The same, four small steps",
        "Distance, m; its own odometry says 0.06",
        *(f"{shift[1]:.3f}" for shift in shifts),
    ]


def icub(clone: Path, model: str | None) -> Iterator[list[str]]:
    import h5py

    body = body_of("icub", git(clone, "show", "c81846f:matlab/resources/model.urdf"))
    for name, what in (("walking", "iCub, walks 1 m"), ("com-sinusoid", "iCub, sways for 20 s")):
        with h5py.File(io.BytesIO(git(clone, "show", f"c81846f:matlab/resources/{name}.mat"))) as file:
            time, gyro, accel, joints, position, angles = (
                np.transpose(file[key])
                for key in (
                    "estimatorJointsTime",
                    "imuOmega",
                    "imuAcc",
                    "estimatorJointsPos",
                    "linkBasePos",
                    "linkBaseRot",
                )
            )
        time, joints = time[:, 0] - time[0, 0], joints[:, [ICUB_JOINTS.index(joint) for joint in body.joint_names]]
        truth = Reference.of(time, position, Rotation.from_euler("xyz", angles))
        samples = Samples.of(time, gyro, accel, joints)
        # Its IMU gives no attitude, so the leg odometry is given Vicon's.
        true_imu = truth.attitude * Rotation.from_matrix(body.imu_in_base[:3, :3])
        paths = own_path(body, samples, model), leg_odometry(body, replace(samples, orientation=true_imu.as_quat()))
        errors = [rms(in_frame_of(truth.at(path.stamp), path).position - path.position) for path in paths]
        yield [what, "ATE against Vicon, m", *(f"{error:.3f}" for error in errors)]


def t1(clone: Path, urdf_clone: Path, model: str | None) -> Iterator[list[str]]:
    urdf = git(urdf_clone, "show", "da396a0:resources/T1/T1_serial.urdf")
    body, errors = body_of("booster_t1", urdf), []
    order = [joint.get("name") for joint in ElementTree.fromstring(urdf).findall("joint[@type='revolute']")]
    for name in git(
        clone, "ls-tree", "-r", "--name-only", "d88d38f", *(f"data/{run}/segments" for run in "123")
    ).split():
        log = np.genfromtxt(io.BytesIO(git(clone, "show", f"d88d38f:{name.decode()}")), delimiter=",", names=True)
        log = log[T1_BACKLOG:]
        stamps, places = t1_motion_capture(log)
        if len(stamps) >= T1_FEWEST_POSES and max(abs(np.diff(places)) / np.diff(stamps)) < T1_FASTEST:
            samples = t1_samples(log, [order.index(joint) for joint in body.joint_names])
            errors.append([planar_velocity_error(path, stamps, places) for path in both_paths(body, samples, model)])
    what = f"Booster T1, walks at 0.7 m/s; median of {len(errors)} clips"
    yield [
        what,
        f"Error of the velocity over {T1_SPAN} s, m/s",
        *(f"{error:.3f}" for error in np.median(errors, axis=0)),
    ]


def t1_samples(log: np.ndarray, joints: list[int]) -> Samples:
    def vectors(name: str) -> np.ndarray:
        return np.column_stack([log[f"{name}_{axis}"] for axis in "xyz"])

    x, y, z = vectors("projected_gravity").T
    attitude = Rotation.from_euler("ZYX", np.column_stack([log["yaw"], np.arcsin(x), np.arctan2(-y, -z)]))
    angles = np.column_stack([log[f"q_{joint}"] for joint in joints])
    return Samples.of(log["time"] - log["time"][0], vectors("ang_vel"), vectors("lin_acc"), angles, attitude.as_quat())


def t1_motion_capture(log: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """After the first second: stamps, put on the log's clock by the least delayed pose, and places as x + iy."""
    fresh = log[np.diff(log["mocap_timestamp"], prepend=0) > 0]
    stamps = fresh["mocap_timestamp"] / 1000
    stamps += min(fresh["mocap_time"] - stamps) - log["time"][0]
    is_inside = (stamps > 1) & (stamps <= np.ptp(log["time"]))
    return stamps[is_inside], (fresh["robot_x"] + 1j * fresh["robot_y"])[is_inside]


def planar_velocity_error(path: Reference, stamps: np.ndarray, places: np.ndarray) -> float:
    """The capture has no heading, so the path is given the one that fits best."""
    x, y, _ = interpolate(stamps, path.stamp, path.position).T
    ours, theirs = x + 1j * y - np.mean(x + 1j * y), places - places.mean()
    fit = np.vdot(ours, theirs)
    miss = ours * fit / abs(fit) - theirs
    spans = [(start, stop) for start, stop in enumerate(stamps.searchsorted(stamps + T1_SPAN)) if stop < len(stamps)]
    return float(np.mean([abs(miss[stop] - miss[start]) / (stamps[stop] - stamps[start]) for start, stop in spans]))


def both_paths(body: Body, samples: Samples, model: str | None) -> tuple[Reference, Reference]:
    return own_path(body, samples, model), leg_odometry(body, samples)


def own_path(body: Body, samples: Samples, model: str | None) -> Reference:
    states = Estimator(body, model).update(Retimer().retime(samples))
    return Reference(states.stamp, states.position, states.orientation, states.velocity)


def leg_odometry(body: Body, samples: Samples) -> Reference:
    """The lower sole is taken to rest, and the IMU's attitude to be right."""
    imu = Rotation.from_quat(samples.orientation)
    base = imu * Rotation.from_matrix(body.imu_in_base[:3, :3].T)
    soles = np.stack([imu.apply(foot) for foot in contact_points(Recording(samples, body, None), 0.0).swapaxes(0, 1)])
    steps = -np.diff(soles, axis=1)
    steps = np.where((soles[0, 1:, 2] < soles[1, 1:, 2])[:, None], *steps)
    position = np.vstack([np.zeros(3), steps.cumsum(axis=0)]) - base.apply(body.imu_in_base[:3, 3])
    return Reference.of(samples.stamp, position, base)


def body_of(name: str, urdf: bytes) -> Body:
    profile = (PROFILES / f"{name}.json").read_text()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, json.loads(profile)["urdf"]).write_bytes(urdf)
        Path(folder, f"{name}.json").write_text(profile)
        return load_body(Path(folder, f"{name}.json"))


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", str(clone.expanduser()), *arguments])
