"""How the calibration's parameters make a joint's reading differ from its link's angle.

    reading - angle = -joint_delay * speed + zero + flex * load + backlash * tanh(load / SLACK_TORQUE)

Each term is a parameter times a signal that the samples give, so the error is linear in the parameters.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.calibration import JOINT_PARAMETERS, Calibration
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.samples import Samples

LOAD_LAG = 0.008  # s by which a link follows its motor's torque
SLACK_TORQUE = 2.0  # N m that take up the backlash
_SIGNALS = _LATENESS, _ONE, _LOAD, _LOAD_SIGN = range(4)
_LONGEST_LAG = 0.06  # s; a longer step leaves nothing of the load before it


@dataclass
class JointSignals(Block):
    time: np.ndarray  # (n,)
    values: np.ndarray  # (n, 4, joints): minus the speed, 1, the load and its smoothed sign


def joint_signals(samples: Samples, earlier: JointSignals | None = None, causal: bool = False) -> JointSignals:
    """The load goes on from `earlier`, if that reaches into these samples. There must be two or more of them.

    Speeds are central differences, or backward ones if `causal`.
    """
    time, joints = samples.time, samples.joints
    values = np.ones((len(time), len(_SIGNALS), joints.shape[1]))
    overlap = earlier.time.searchsorted(time[0]) if earlier else 0
    continued = earlier is not None and overlap < len(earlier)
    first_load = earlier.values[overlap, _LOAD] if earlier and continued else samples.torque[0]
    values[:, _LOAD] = _lagged(time, samples.torque, first_load)
    values[:, _LOAD_SIGN] = np.tanh(values[:, _LOAD] / SLACK_TORQUE)

    lateness = values[:, _LATENESS]
    if causal or len(time) == 2:
        lateness[1:] = (joints[:-1] - joints[1:]) / (time[1:] - time[:-1])[:, None]
        lateness[0] = earlier.values[overlap, _LATENESS] if earlier and continued else 0.0
    else:
        lateness[1:-1] = (joints[:-2] - joints[2:]) / (time[2:] - time[:-2])[:, None]
        lateness[0], lateness[-1] = lateness[1], lateness[-2]
    return JointSignals(time, values)


def _lagged(time: np.ndarray, torque: np.ndarray, first: np.ndarray) -> np.ndarray:
    """A first-order lag in closed form, for a window of up to a few seconds."""
    steps = np.minimum(time[1:] - time[:-1], _LONGEST_LAG)
    growth = np.exp(np.concatenate([[0.0], steps.cumsum()]) / LOAD_LAG)[:, None]
    # The torque that counts over a step is that of about one lag before its end.
    older_share = np.minimum(0.5, LOAD_LAG / steps)[:, None]
    gains = (growth[1:] - growth[:-1]) * (torque[1:] + older_share * (torque[:-1] - torque[1:]))
    return np.concatenate([first[None], gains]).cumsum(axis=0) / growth


class JointErrors:
    """Which signal of which joints each parameter multiplies, for one body."""

    def __init__(self, body: Body) -> None:
        joints = len(body.joint_names)
        uses = [
            (_LATENESS, list(range(joints))),
            *[(_ONE, [joint]) for joint in body.leg_joints],
            *[(_LOAD, kind) for kind in body.joint_kinds],
            *[(_LOAD_SIGN, kind) for kind in body.joint_kinds],
        ]
        selection = np.zeros((len(uses), len(_SIGNALS), joints))
        for parameter, (signal, used_joints) in enumerate(uses):
            selection[parameter, signal, used_joints] = 1.0
        self._selection = selection.reshape(len(uses), -1)

    def of(self, signals: np.ndarray, calibration: Calibration) -> np.ndarray:
        """(n, joints) rad by which the readings exceed the links' angles, from the values of JointSignals."""
        coefficients = (calibration.vector[JOINT_PARAMETERS] @ self._selection).reshape(signals.shape[1:])
        return np.einsum("nsj,sj->nj", signals, coefficients)

    def to_parameters(self, jacobian: np.ndarray) -> np.ndarray:
        """From a Jacobian to each signal's coefficient, (..., 4, joints), to one to the joints' parameters."""
        in_rows = jacobian.reshape(-1, self._selection.shape[1])
        return (in_rows @ self._selection.T).reshape(*jacobian.shape[:-2], -1)
