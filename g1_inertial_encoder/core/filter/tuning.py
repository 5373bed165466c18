"""Every number that the filter is tuned by."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """SI units. A sigma is a standard deviation at the start; a walk is the one gained in a second."""

    # The start
    velocity_sigma: float = 2.0
    tilt_sigma: float = 0.03
    tilt_sigma_without_quaternion: float = 0.3

    # The IMU
    gyro_bias_sigma: tuple[float, float, float] = (0.005, 0.005, 0.01)
    gyro_bias_walk: float = 3e-5
    gyro_noise: tuple[float, float, float] = (2e-4, 2e-4, 5e-4)  # rad per root second
    gyro_noise_per_rate: float = 0.001  # the same for each rad/s, from errors of scale and axes
    accel_bias_sigma: float = 0.15
    accel_bias_walk: float = 0.007
    velocity_walk: float = 0.004
    roughness: float = 0.15  # the error of integrating across two samples, as a share of their difference

    # The IMU's own quaternion
    quaternion_noise: float = 0.002
    quaternion_tilt_walk: float = 10.0
    quaternion_heading_walk: float = 3e-4
    quaternion_drift_sigma: float = 4e-4
    quaternion_drift_walk: float = 2e-5
    quaternion_jump: float = 0.05  # rad; beyond this, the IMU has chosen its frame anew

    # The calibration
    mounting_sigma: float = math.radians(0.5)
    accel_delay_sigma: float = 0.0
    quaternion_delay_sigma: float = 0.0
    joint_delay_sigma: float = 0.003
    zero_sigma: float = 0.01
    flex_sigma: float = 4e-4
    ankle_flex_sigma: float = 4e-4  # the sole gives too
    backlash_sigma: float = 0.0015
    shared_backlash: float = 1.0  # the correlation between the joints' backlashes
    calibration_walk: float = 0.01  # as a share of each sigma

    # The encoder's readings
    reading_inflation: float = 1.3  # of their noise, which the encoder learned on gaits that it knows
    pivoting: float = 0.3  # of the drift's noise lasts too: feet that bear a gait turn a little, always the same way
    outlier_gate: float = 12.0  # squared Mahalanobis distance

    # The output
    blend_time: float = 0.2  # s over which a correction enters the published pose
    unseen_speed_share: float = 0.004  # errors that last as long as a gait does, which the filter takes for motion
