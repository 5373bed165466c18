"""What the filter has learned about one robot, and the calibration file that keeps it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import CalibrationError
from g1_inertial_encoder.core.files import write_whole

CALIBRATION_FORMAT = 1
_REMEDY = "make one with `g1-inertial calibrate BAG --out FILE`"
_BIASES = 6


@dataclass(frozen=True)
class Learned:
    body: str  # its name
    imu_frame: str
    leg_joints: tuple[str, ...]  # their names
    gyro_bias: np.ndarray
    accel_bias: np.ndarray
    calibration: Calibration
    covariance: np.ndarray  # of `vector`

    @property
    def vector(self) -> np.ndarray:
        return np.concatenate([self.gyro_bias, self.accel_bias, self.calibration.vector])

    @property
    def sigmas(self) -> tuple[np.ndarray, np.ndarray, Calibration]:
        """Of the two biases and the calibration."""
        sigmas = np.sqrt(self.covariance.diagonal())
        return sigmas[:3], sigmas[3:_BIASES], self.calibration.plus(sigmas[_BIASES:] - self.calibration.vector)

    def fits(self, body: Body) -> bool:
        return (self.body, self.imu_frame, self.leg_joints) == (body.name, body.profile.imu_frame, body.leg_joint_names)

    def require_body(self, body: Body) -> None:
        if not self.fits(body):
            raise CalibrationError(
                f"the calibration is of a {self.body} with its IMU at {self.imu_frame}, but this is a {body.name} with "
                f"its IMU at {body.profile.imu_frame}; {_REMEDY}"
            )

    def write(self, path: str | Path) -> None:
        entries: dict[str, Any] = {
            "format": CALIBRATION_FORMAT,
            **{name: getattr(self, name) for name in ("body", "imu_frame", "leg_joints", "gyro_bias", "accel_bias")},
            **{name: getattr(self.calibration, name) for name in Calibration.__dataclass_fields__},
            "covariance": self.covariance,
        }
        lines = [f'  "{name}": {json.dumps(np.asarray(value).tolist())}' for name, value in entries.items()]
        write_whole(Path(path).expanduser(), ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_learned(path: str | Path) -> Learned:
    try:
        entries = json.loads(Path(path).expanduser().read_bytes())
        if entries["format"] != CALIBRATION_FORMAT:
            raise CalibrationError(f"{path} has format {entries['format']!r}, not {CALIBRATION_FORMAT}; {_REMEDY}")
        numbers: dict[str, Any] = {name: np.array(entries[name], float) for name in Calibration.__dataclass_fields__}
        learned = Learned(
            str(entries["body"]),
            str(entries["imu_frame"]),
            tuple(map(str, entries["leg_joints"])),
            np.array(entries["gyro_bias"], float).reshape(3),
            np.array(entries["accel_bias"], float).reshape(3),
            Calibration(**numbers),
            np.array(entries["covariance"], float),
        )
        is_sound = _is_sound(learned)
    except OSError as error:
        raise CalibrationError(f"cannot read the calibration {path}: {error.strerror}; {_REMEDY}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise CalibrationError(f"{path} is not a calibration file ({error}); {_REMEDY}") from error
    if not is_sound:
        raise CalibrationError(f"{path} has numbers that are missing, not finite or impossible; {_REMEDY}")
    return learned


def _is_sound(learned: Learned) -> bool:
    vector, covariance, calibration = learned.vector, learned.covariance, learned.calibration
    joints, kinds = len(learned.leg_joints), len(calibration.flex)
    return (
        (len(calibration.mounting), len(calibration.zeros), len(calibration.backlash)) == (3, joints, kinds)
        and joints / 2 <= kinds < joints
        and covariance.shape == (len(vector), len(vector))
        and bool((abs(calibration.vector) < 1).all() and (abs(vector) < 10).all() and (abs(covariance) < 10).all())
        and np.linalg.eigvalsh(covariance + covariance.T).min() > -1e-12
    )
