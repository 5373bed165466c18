"""Every number that the filter is tuned by."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """SI units. A sigma is a standard deviation at the start; a walk is the one gained in a second."""

    # The start
    velocity_sigma: float = 2.0
    foothold_sigma: float = 0.02
    tilt_sigma: float = 0.03
    tilt_sigma_without_quaternion: float = 0.3

    # The IMU
    gyro_bias_sigma: tuple[float, float, float] = (0.005, 0.005, 0.01)
    gyro_bias_walk: float = 1e-4
    gyro_noise: tuple[float, float, float] = (2e-4, 2e-4, 5e-4)  # rad per root second
    gyro_noise_per_rate: float = 0.002  # the same for each rad/s, from errors of scale and axes
    accel_bias_sigma: float = 0.15
    accel_bias_walk: float = 0.007
    velocity_walk: float = 0.002
    clipped_rate: float = 5.0  # rad/s that a gyro at the end of its range may miss
    clipped_quaternion_rate: float = 1.0  # and that the IMU's own quaternion then may
    gyro_roughness: float = 0.2  # the error of integrating across two samples, as a share of their difference

    # Gaps and breaks
    gap_turn_by_quaternion: float = 0.003  # rad that the turn across one may be wrong by
    gap_turn_rate: float = 0.3  # the same for each second, without the IMU's quaternion
    break_speed: float = 0.5  # at which the robot may have gone elsewhere
    longest_break: float = 3.0  # s; a longer one leaves no less known

    # Slow streams
    fast_step: float = 0.0035  # s between samples; over a longer step, a footfall's ringing aliases into the velocity
    ringing: float = 0.05  # m/s: the root of what InertialTrack.roughness gains in one frame of such a footfall
    ringing_memory: float = 2.0  # s for which more of them are expected

    # The inflation of the accelerometer's noise in a slow stream, where the stance network still believes all of it
    first_aliasing: float = 3.0
    least_aliasing: float = 1.0
    most_aliasing: float = 8.0
    most_aliasing_without_torques: float = 2.0  # as the legs' unknown flex then causes most corrections
    aliasing_margin: float = 1.5  # over what matches the corrections, as a few footfalls ring far more than most
    aliasing_memory: float = 60.0  # tokens
    aliasing_prior: float = 0.1  # m/s of stated corrections that the first value counts for

    # When the filter steps between two tokens of a fast stream
    roughness_to_step: float = 0.05  # m/s: the root of what InertialTrack.roughness has gained since the last step
    settling_time: float = 0.03  # s from then, as the legs tell little in the midst of a footfall
    recovery_time: float = 0.06  # s after a gap

    # The stance network's advice in a fast stream. It learned on a filter that steps at every frame, with no encoder.
    velocity_inflation: float = 0.8
    slip_inflation: float = 3.0
    support_inflation: float = 2.0

    # The IMU's own quaternion
    quaternion_noise: float = 0.002
    quaternion_tilt_walk: float = 0.006
    quaternion_heading_walk: float = 2e-4
    quaternion_drift_sigma: float = 4e-4
    quaternion_drift_walk: float = 5e-6
    quaternion_jump: float = 0.05  # rad; beyond this, the IMU has chosen its frame anew

    # The calibration
    mounting_sigma: float = math.radians(0.5)
    accel_delay_sigma: float = 0.002
    quaternion_delay_sigma: float = 0.005
    joint_delay_sigma: float = 0.005
    zero_sigma: float = 0.01
    flex_sigma: float = 7e-4
    ankle_flex_sigma: float = 2.5e-3  # the sole gives too
    backlash_sigma: float = 0.004
    shared_backlash: float = 0.7  # the correlation between the joints' backlashes
    calibration_walk: float = 0.01  # as a share of each sigma
    calibration_evidence: float = 60.0  # s of motion that all motion together counts for, as its errors repeat

    # A saved calibration
    saved_inflation: float = 1.0  # of the file's own sigmas
    saved_change: float = 0.07  # since it was saved, as a share of a cold start's sigmas
    saved_gate: float = 60.0  # squared Mahalanobis distance from it, at which it is given up

    # The encoder's readings
    reading_inflation: float = 1.5  # of their noise, which the encoder learned on gaits that it knows
    pivoting: float = 0.003  # rad/s: however long the drift is read for, it is wrong by about this much
    drift_noise: float = 0.015  # rad/s more in each token, so that a change of gait is not taken for one of the bias
    outlier_gate: float = 12.0  # squared Mahalanobis distance

    # What is added to the sigmas with each token, while the readings are rejected or a fault is found
    doubted_velocity: float = 0.1
    doubted_tilt: float = 0.02
    doubted_bias_share: float = 0.3  # of the biases' first sigmas
    fault_shift: float = 0.15
    fault_turn: float = 0.03

    # Planted feet. Their relative pose is in metres, with a turn counted at a foot's size.
    planting_tokens: int = 2
    planted_stirring: float = 0.002  # of that pose in one token
    planted_drift: float = 0.015  # of that pose since they were planted
    plant_noise: float = 0.001  # of their place
    plant_posture_share: float = 0.03  # more for each metre that the pelvis has moved above them
    plant_heading_noise: float = 1.0  # rad for each metre of the place's noise
    creep_turn: float = 2.0  # rad that their heading may have changed for each metre that their relative pose has
    plant_gate: float = 40.0  # squared Mahalanobis distance, beyond which they have slid

    # The level floor
    steepest_loaded_sole: float = math.radians(15)  # on its heel or toe; a steeper one is passed over
    floor_stretch: float = 2.4  # m
    floor_seconds: float = 10.0  # after which a shorter stretch is judged too
    floor_noise: float = 0.004
    steepest_level: float = math.radians(2.0)  # of a stretch, as the filter sees it
    steepest_sole: float = math.radians(6.0)
    roughest_level: float = 0.006  # m of the feet's heights about a line
    roughness_per_speed: float = 0.002  # more for each m/s
    lying_sigma: float = 0.1  # for each token

    # The output
    blend_time: float = 0.2  # s over which a correction enters the published pose
    blend_speed: float = 0.1  # at most, for the position, unless that would take too long
    longest_blend: float = 1.0
    fastest_blend: float = 0.4
    least_sigmas: tuple[float, ...] = (0.001, 0.001, 0.002, 0.01)  # of position, attitude, velocity and rate
    unseen_speed_share: float = 0.004  # errors that last as long as a gait does, which the filter takes for motion
