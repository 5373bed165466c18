"""Each kind of wrong wiring is named, and gives no confident wrong velocity."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from estimating import assert_same, during, estimate, misleading_share, velocity_sigmas
from gait import gait
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation
from squats import BODY

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.health.diagnosis import Diagnosis
from g1_inertial_encoder.core.health.imu_checks import Accelerometer
from g1_inertial_encoder.core.health.inspector import BAD_QUATERNION, Inspector
from g1_inertial_encoder.core.health.monitor import Monitor
from g1_inertial_encoder.core.health.posture import Posture
from g1_inertial_encoder.core.health.timing import Timing
from g1_inertial_encoder.core.states import States, Status

WALK = gait(18, start=2, stop=13, twist=0.15)  # it stands, walks and stands
ISAAC = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28]
OTHER_LEG = [*range(6, 12), *range(6), *range(12, 23)]
SLOTS = [G1_JOINTS.index(name) for name in BODY.joint_names]


def columns(*parts):
    return [column for column, name in enumerate(BODY.joint_names) if any(part in name for part in parts)]


def flipped(*parts):
    def spoil(samples):
        samples.joints[:, columns(*parts)] *= -1
        samples.torque[:, columns(*parts)] *= -1

    return spoil


def reordered(order):
    def spoil(samples):
        for values in (samples.joints, samples.torque):
            slots = np.zeros((len(values), len(G1_JOINTS)))
            slots[:, SLOTS] = values
            values[:] = slots[:, [*order, *range(len(order), len(G1_JOINTS))]][:, SLOTS]

    return spoil


def imu_turned(axis, degrees):
    def spoil(samples):
        turn = Rotation.from_euler(axis, degrees, degrees=True)
        samples.gyro, samples.accel = turn.inv().apply(samples.gyro), turn.inv().apply(samples.accel)
        samples.orientation = (Rotation.from_quat(samples.orientation) * turn).as_quat()

    return spoil


def imu_moved(shift):
    def spoil(samples):
        attitude = WALK.truth(samples.time).attitude
        samples.accel += attitude.inv().apply(CubicSpline(samples.time, attitude.apply(shift))(samples.time, 2))

    return spoil


def changed(name, change):
    return lambda samples: setattr(samples, name, change(getattr(samples, name), samples))


def frozen(name, which=slice(None)):
    def spoil(samples):
        getattr(samples, name)[1200:, which] = getattr(samples, name)[1200, which]

    return spoil


def offset(degrees):
    def spoil(samples):
        for part, angle in degrees.items():
            samples.joints[:, columns(part)] += np.radians(angle)

    return spoil


def rocking(samples, part, angle):
    """The soles never lie still."""
    samples.joints[:, columns(f"{part}_pitch")] += angle * np.sin(14 * samples.time)[:, None]
    samples.joints[:, columns(f"{part}_roll")] += angle * np.cos(14 * samples.time)[:, None]


def gravity_alone(_, samples):
    return WALK.truth(samples.time).attitude.inv().apply([0, 0, 9.81])


FAULTS = {
    "the sign of both hip pitch joints": flipped("hip_pitch"),
    "the sign of the left knee joint": flipped("left_knee"),
    "the sign of both ankle pitch joints": flipped("ankle_pitch"),
    "Isaac Lab's order": reordered(ISAAC),
    "as on an H1-2": reordered([2, 0, 1, 3, 4, 5, 8, 6, 7]),
    "hip pitch joints' zeros": changed(
        "joints", lambda joints, _: joints + np.isin(range(23), [0, 6]) * np.radians(10)
    ),
    "knee joints' zeros": offset({"knee": 12}),
    "left sole is tilted against the other; check that leg's zeros, first the knee": offset({"left_knee": 10}),
    "right sole is tilted against the other; check that leg's zeros, first the hip": offset({"right_hip_pitch": -10}),
    "not a policy's default pose": offset({"hip_pitch": 18, "knee": -38, "ankle_pitch": 20}),
    "the legs' torques pull": changed("torque", lambda torque, _: -torque),
    "the left leg's torques pull": changed("torque", lambda torque, _: torque * np.where(np.arange(23) < 6, -1, 1)),
    "left and right are exchanged": changed("torque", lambda torque, _: torque[:, OTHER_LEG]),
    "left and right legs' joints are exchanged": reordered(OTHER_LEG[:12]),
    "as one in °/s does": changed("gyro", lambda gyro, _: np.degrees(gyro)),
    "joints lag the IMU": changed("joints", lambda joints, _: np.r_[joints[[0] * 16], joints[:-16]]),
    "the IMU is upside down": imu_turned("x", 180),
    "the IMU is turned by about": imu_turned("z", 90),
    "moves as the torso's does": imu_moved([-0.0888, -0.0022, 0.2753]),
    "accelerometer's sign": changed("accel", lambda accel, _: -accel),
    "gravity alone": changed("accel", gravity_alone),
    "does not average to gravity": changed("accel", lambda accel, _: 3.28 * accel),
    "gyro's axes": changed("gyro", lambda gyro, _: -gyro),
    "times too much": changed("gyro", lambda gyro, _: 2 * gyro),
    "0.7 of real time": changed("time", lambda time, _: time / 0.7),
    "legs' joint angles are frozen": frozen("joints", BODY.leg_joints),
    "left leg's joint angles are frozen": frozen("joints", BODY.leg_joints[:6]),
    "right knee joint is frozen": frozen("joints", columns("right_knee")),
    "gyro's readings are frozen": frozen("gyro"),
    "accelerometer's readings are frozen": frozen("accel"),
}


@pytest.mark.parametrize("finding", FAULTS)
def test_a_fault_is_named_and_lasts_through_a_pause(finding):
    samples, estimator = WALK.samples(), Estimator(BODY)
    FAULTS[finding](samples)
    states = estimator.update(samples)
    assert misleading_share(WALK, states) < 0.01
    late = during(states, 11)
    assert (late.status > Status.OK).all() and velocity_sigmas(late).min() > 0.4
    assert finding in late.reason[-1] and estimator.warnings == [late.reason[-1]]


def test_an_imu_at_the_pelvis_origin_is_named():
    twisting = gait(18, speed=0.3, turn_rate=0.0, roll=0.08)
    samples, attitude = twisting.samples(), twisting.truth(twisting.samples().time).attitude
    lever = CubicSpline(samples.time, attitude.apply(BODY.imu_in_base[:3, 3]))
    samples.accel -= attitude.inv().apply(lever(samples.time, 2))
    assert "set imu_frame to pelvis" in estimate(samples).reason[-1]


@pytest.mark.parametrize("missing", ["", "orientation", "torque"])
def test_a_sound_robot_raises_no_alarm(missing):
    samples, estimator = WALK.samples(), Estimator(BODY)
    if missing:
        getattr(samples, missing)[:] = 0
    assert (during(estimator.update(samples), 0.5).status == Status.OK).all() and not estimator.warnings


def test_a_slope_is_no_wrong_zero():
    hill = gait(8, turn_rate=0.0, slope=np.tan(np.radians(10)))
    assert (during(estimate(hill.samples()), 1).status == Status.OK).all()


@pytest.mark.parametrize(("flex", "angle"), [(1.5e-3, 0.02), (2e-3, 0.04)])
def test_hips_that_flex_above_restless_feet_are_no_wrong_sign(flex, angle):
    samples = gait(16).samples()
    samples.joints[:, columns("hip_roll")] += flex * samples.torque[:, columns("hip_roll")]
    rocking(samples, "ankle", angle)
    assert (during(estimate(samples), 1).status == Status.OK).all()


@pytest.mark.parametrize(("unrest", "is_blamed"), [(0.0, True), (0.02, False)])
def test_an_ankle_roll_is_blamed_only_if_the_foot_then_rests(unrest, is_blamed):
    """A sole that rolls onto its edge reads much like a wrong sign."""
    samples = gait(14).samples()
    flipped("left_ankle_roll")(samples)
    samples.joints[:, columns("ankle_pitch")] += unrest * np.sin(14 * samples.time)[:, None]
    samples.accel += 40 * unrest * np.sin(17 * samples.time)[:, None]
    assert ("left ankle roll" in estimate(samples).reason[-1]) == is_blamed


def test_one_foot_that_stands_on_its_edge_while_the_other_rocks_is_no_wrong_zero():
    samples = gait().samples()
    offset({"right_hip_roll": -3, "right_ankle_roll": -5})(samples)
    rocking(samples, "left_ankle", 0.06)
    assert (during(estimate(samples), 1).status == Status.OK).all()


def test_a_wrong_quaternion_is_blamed_and_ignored():
    samples, estimator = WALK.samples(), Estimator(BODY)
    samples.orientation[:, :3] *= -1
    states = during(estimator.update(samples), 12)
    assert (states.status == Status.OK).all() and WALK.velocity_errors(states).mean() < 0.02
    assert ["quaternion disagrees" in warning for warning in estimator.warnings] == [True]


@pytest.mark.parametrize("order", [[3, 0, 1, 2], [1, 2, 3, 0], None], ids=["w first", "w last", "inverted"])
def test_a_wrong_quaternion_is_never_taken_for_a_fault_of_another_part(order):
    samples, faults = WALK.samples()[:2000], []
    samples.orientation = samples.orientation[:, order] if order else samples.orientation * [-1, -1, -1, 1]
    estimator = Estimator(BODY, on_token=lambda _: faults.append(estimator.fault))
    for row in range(0, len(samples), 100):
        states = estimator.update(samples[row : row + 100])
    assert not any(faults) and states.status[-1] == Status.OK and estimator.warnings == [BAD_QUATERNION]


def test_a_gyro_with_one_reversed_axis_is_not_taken_for_a_wrong_quaternion():
    samples, estimator = WALK.samples(), Estimator(BODY)
    samples.gyro[:, 2] *= -1
    assert (during(estimator.update(samples), 5).status > Status.OK).all()
    assert ["gyro's axes" in warning for warning in estimator.warnings] == [True]


def test_a_gyro_in_degrees_is_named_without_a_quaternion():
    samples = WALK.samples(orientation=False)[:1200]
    samples.gyro = np.degrees(samples.gyro)
    assert "°/s" in estimate(samples).reason[-1]


def test_a_sign_is_tried_again_when_its_joint_first_moves(monkeypatch):
    choose = Diagnosis._choose  # a symptom would call for a search, but a gentle turn gives none
    monkeypatch.setattr(Diagnosis, "_choose", lambda diagnosis, is_puzzling: choose(diagnosis, False))
    straight, turning = gait(10, turn_rate=0.0).samples(), WALK.samples()
    turning.time, turning.stamp = turning.time + 11, turning.stamp + 11
    estimator = Estimator(BODY)
    straight.joints[:, columns("left_hip_yaw")] *= 1e-3  # so that its sign makes no difference
    for samples in (straight, turning):
        assert not estimator.fault
        flipped("left_hip_yaw")(samples)
        estimator.update(samples)
    assert "the sign of the left hip yaw joint" in estimator.fault


def test_leaning_on_the_heels_on_a_slope_is_no_wrong_zero():
    """The readings of wrong hip zeros, but the ankles' torques show that the body does lean."""
    samples = gait(3, start=9).samples()
    offset({"hip_pitch": -9})(samples)
    assert "hip pitch" in estimate(samples).reason[-1]
    samples.torque[:, columns("ankle_pitch")] = -10
    assert estimate(samples).status[-1] == Status.OK


def test_a_wrong_zero_that_a_lean_onto_the_toes_hides_is_named():
    samples = gait(4, start=9).samples()
    offset({"hip_pitch": -5, "ankle_pitch": -2})(samples)
    assert estimate(samples).status[-1] == Status.OK
    samples.torque[:, columns("ankle_pitch")] = 14
    assert "turned in pitch" in estimate(samples).reason[-1]


def test_heels_that_sink_into_a_soft_floor_are_no_wrong_zero():
    samples = gait(3, start=9).samples()
    offset({"hip_pitch": -12, "ankle_pitch": 5})(samples)
    assert "turned in pitch" in estimate(samples).reason[-1]
    samples.torque[:, columns("ankle_pitch")] = -6.5
    assert estimate(samples).status[-1] == Status.OK


@pytest.mark.parametrize(("since", "is_blamed"), [(0, True), (4, False)])
def test_a_slight_lean_that_begins_late_is_put_down_to_the_ground(since, is_blamed):
    samples = gait(12, start=20).samples()
    ramp = (samples.time - since + 1).clip(0, 1)[:, None]
    samples.joints[:, columns("knee")] += np.radians(6) * ramp
    samples.joints[:, columns("ankle_pitch")] += np.radians(2) * ramp
    assert ("knee" in estimate(samples).reason[-1]) == is_blamed


@pytest.mark.parametrize(
    ("torque", "speed", "is_off_feet"),
    [(0, 0.01, False), (0, 0.2, True), (5, 0.01, True)],
    ids=["still", "swings", "torques"],
)
def test_without_torques_a_robot_that_has_stopped_stands_until_it_moves(torque, speed, is_off_feet):
    monitor, inspector = Monitor(), Inspector(BODY)
    for inspector.is_moving, contact in [(True, 1.0)] * 8 + [(False, 0.05)] * 8:
        frames = SimpleNamespace(
            sample_step=np.full(9, 0.002), contact=np.full((9, 2), contact), torque=np.array(torque)
        )
        monitor.judge(frames, inspector, speed, velocity_sigma=0.01, aliasing=1.0)
    assert monitor.is_off_feet == is_off_feet


def test_a_robot_that_is_being_lowered_may_lean_for_a_while(monkeypatch):
    samples, look, findings = gait(8, start=20).samples(), Posture.look, []
    offset({"hip_pitch": 12})(samples)

    def hanging_for_20_tokens(posture, token, frames, *others):
        findings.append(look(posture, token, replace(frames, contact=frames.contact * (len(findings) >= 20)), *others))
        return findings[-1]

    monkeypatch.setattr(Posture, "look", hanging_for_20_tokens)
    estimate(samples)
    assert not any(findings[:40]) and "turned in pitch" in findings[-1]


def test_a_joint_that_is_beyond_its_limit_for_a_moment_is_no_fault():
    samples, faults = WALK.samples()[:1200], []
    samples.joints[800:820, columns("right_ankle_pitch")] = -1.1
    estimator = Estimator(BODY, on_token=lambda _: faults.append(estimator.fault))
    for row in range(0, len(samples), 25):
        estimator.update(samples[row : row + 25])
    assert not any("limits" in fault for fault in faults)


def delay_finding(rate, lag, jolt_seconds=0.02):
    rng, time, timing = np.random.default_rng(0), np.arange(0, 10, 1 / rate), Timing()
    footfalls = np.arange(0, 10, 0.4) + rng.uniform(0, 0.1, 25)

    def jolts(time):
        return np.tanh((time[:, None] - footfalls) / jolt_seconds).sum(axis=1)[:, None, None]

    integrals = rng.normal(jolts(time).cumsum(axis=0) / rate, 1e-4, (len(time), 3, 4))
    feet = rng.normal(jolts(time - lag).cumsum(axis=0).cumsum(axis=0) / rate**2, 1e-6, (len(time), 3, 8))
    for start in np.arange(0, 9.8, 0.125):
        rows = slice(*time.searchsorted([start, start + 0.14]))
        timing.look(SimpleNamespace(time=time[rows], integrals=integrals[rows], feet=feet[rows]), is_moving=True)
    return timing.finding


@pytest.mark.parametrize("rate", [50, 100])
@pytest.mark.parametrize(("lag", "finding"), [(0, ""), (-0.02, ""), (0.04, "joints lag"), (-0.06, "IMU lags")])
def test_the_footfalls_tell_a_delay(rate, lag, finding):
    found = delay_finding(rate, lag)
    assert finding in found and bool(finding) == bool(found)


def test_the_blunt_footfalls_of_a_soft_floor_tell_no_delay():
    assert not delay_finding(100, lag=-0.07, jolt_seconds=0.13)


def test_a_fault_that_begins_and_ends_during_a_walk_is_followed():
    walk = gait(24)
    samples, spoiled = walk.samples(), walk.samples()
    flipped("knee")(spoiled)
    samples.joints[1200:2400] = spoiled.joints[1200:2400]
    states = estimate(samples)
    assert misleading_share(walk, states) < 0.01 and "knee" in during(states, 11)[0].reason
    assert states.status[-1] == Status.OK and walk.velocity_errors(during(states, 22)).mean() < 0.03


@pytest.mark.parametrize("push", [[1.2, 0, 0], [0, 0, 1.0]], ids=["bus", "lift"])
def test_on_a_floor_that_accelerates_the_velocity_is_against_that_floor_or_not_confident(push):
    samples = WALK.samples()
    during_push = ((samples.time > 6) & (samples.time < 8)) * 1.0 - ((samples.time > 14) & (samples.time < 16))
    samples.accel += WALK.truth(samples.time).attitude.inv().apply(np.outer(during_push, push))
    assert misleading_share(WALK, estimate(samples)) < 0.02  # 0.1 s at each of four changes


def test_a_diagnosis_does_not_depend_on_the_blocks():
    samples, estimator = WALK.samples()[:1400], Estimator(BODY)
    imu_turned("z", 90)(samples)
    states = States.join([estimator.update(samples[row : row + 2]) for row in range(0, len(samples), 2)])
    assert_same(replace(states, pose_covariance=0), replace(estimate(samples), pose_covariance=0))
    assert "turned" in states.reason[-1]


@pytest.mark.parametrize(("afterwards", "is_blamed"), [(9.81, False), (1.0, True)])
def test_a_fall_whose_impact_a_slow_link_missed_is_no_fault_of_the_accelerometer(afterwards, is_blamed):
    class Token(SimpleNamespace):
        def __len__(self):
            return len(self.time)

    accelerometer, findings = Accelerometer(), []
    for force in [9.81] * 20 + [1.0] * 6 + [afterwards] * 20:
        token = Token(time=0.02 * np.arange(7), force=np.tile([0, 0, force], (7, 1)), contact=np.zeros((7, 2)))
        findings.append(accelerometer.look(token))
    assert any(findings) == is_blamed
