"""The check command: does this installation work, and how fast?"""

from __future__ import annotations

import platform
import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body, load_body
from g1_inertial_encoder.core.errors import ModelError
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.core.states import States

WORST_AVE = 0.15  # m/s; a working model is several times better
_OPTIONAL = {
    "rclpy": "the node",
    "unitree_hg": "source:=lowstate",
    "unitree_sdk2py": "source:=sdk",
    "rosbags": "replay",
}


def check(model: str | None) -> None:
    _say("Python", f"{platform.python_version()} on {platform.machine()}")
    for name in ("numpy", "pinocchio", "onnxruntime"):
        _say(name, import_module(name).__version__)
    for name, use in _OPTIONAL.items():
        _say(name, f"{'found' if find_spec(name) else 'not found'} (for {use})")

    estimator = Estimator(load_body(), model)
    _say("model", str(estimator.model_path))
    # The robot's own Python is too old for rosbags, and gets a standing robot instead of the sample bag.
    samples, truth = _standing(estimator.body), None
    if find_spec("rosbags"):
        from g1_inertial_encoder.bags.recording import read_recording

        recording = read_recording(share_path("sample", "walk"))
        samples, truth = recording.samples, recording.reference

    started, duration = time.process_time(), samples.time[-1] - samples.time[0]
    edges = samples.time.searchsorted(np.arange(samples.time[0], samples.time[-1], 0.01))
    states = States.join([estimator.update(samples[start:stop]) for start, stop in zip(edges, edges[1:])])
    load = (time.process_time() - started) / duration
    ave = np.linalg.norm(states.velocity - (truth.at(states.stamp).velocity if truth else 0), axis=1).mean()
    _say("sample", f"{duration:.0f} s of simulated {'walking' if truth else 'standing'}, velocity error {ave:.3f} m/s")
    _say("estimator", f"{load:.1%} of one core, in blocks of 10 ms")
    if not ave < WORST_AVE:
        raise ModelError(
            f"the velocity error is above {WORST_AVE} m/s; use the shipped model, or install the package again"
        )
    print("The installation works.")


def _standing(body: Body) -> Samples:
    count, random = 5000, np.random.default_rng(0)
    bent = {"hip_pitch": -0.1, "knee": 0.3, "ankle_pitch": -0.2}
    pose = [sum(angle for part, angle in bent.items() if part in name) for name in body.joint_names]
    gyro, accel = random.normal(0, 0.002, (count, 3)), random.normal([0, 0, 9.81], 0.035, (count, 3))
    return Samples.of(np.arange(count) / 1000, gyro, accel, random.normal(pose, 1e-5, (count, len(pose))))


def _say(name: str, value: str) -> None:
    print(f"{name:15}{value}", flush=True)
