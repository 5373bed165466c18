import numpy as np
import pytest
from squats import BODY, joint_angles, world_poses

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.transport import FORCE, RATE, RELATIVE_POSITION, RELATIVE_VELOCITY
from g1_inertial_encoder.training.batches import ROW_TOKENS, Batches, mirrored
from g1_inertial_encoder.training.examples import make_example
from g1_inertial_encoder.training.motion.clips import HumanMotion, RobotMotion
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.takes import HumanTake, RobotTake

TIME = np.arange(0, 5, 1 / 60)


def robot(mirror=False):
    """Squats with both feet planted."""
    attitude, position = world_poses(TIME, "pelvis")
    joints = np.zeros((len(TIME), 29))
    joints[:, [G1_JOINTS.index(name) for name in BODY.joint_names]] = joint_angles(TIME)
    if mirror:
        other = [
            G1_JOINTS.index(n.replace("left", "?").replace("right", "left").replace("?", "right")) for n in G1_JOINTS
        ]
        joints = joints[:, other] * [-1 if "roll" in name or "yaw" in name else 1 for name in G1_JOINTS]
    return RobotTake(RobotMotion(60, position, attitude.as_quat(), joints), BODY)


def example(take, seed=0, **variation):
    return make_example(take, Variation(**variation), np.random.default_rng(seed), 0, 4)


@pytest.mark.parametrize("kind", ["g1", "human"])
def test_at_any_size_and_speed_a_planted_foot_gives_the_target_velocity(kind):
    take = robot() if kind == "g1" else HumanTake(HumanMotion(60, *robot().world_poses(TIME)))
    made = example(take, size=0.8, speed=1.4, gravity=9.76)
    assert abs(made.velocity).max() > 0.1
    np.testing.assert_allclose(made.token[..., RELATIVE_VELOCITY, FEET[0]], -made.velocity, atol=2e-3)
    np.testing.assert_allclose(made.site_velocity[..., FEET], 0, atol=2e-3)
    np.testing.assert_allclose(np.linalg.norm(made.token[..., FORCE, FEET[0]], axis=-1)[1:], 9.76, atol=0.03)
    np.testing.assert_allclose(made.clean_imu[1:-1], made.token[1:-1, :, :, RATE:], atol=0.05)


def test_the_gyro_bias_target_is_the_rate_that_a_planted_foot_seems_to_have():
    made = example(robot(), severity=2)
    seeming = made.token[..., RATE, FEET[0]].mean(axis=(0, 1))
    assert np.linalg.norm(seeming) > 0.005
    np.testing.assert_allclose(made.gyro_bias.mean(axis=0), seeming, atol=0.003)


def test_mirroring_an_example_equals_mirroring_the_robot():
    flipped, expected = mirrored(example(robot())), example(robot(mirror=True))
    assert abs(flipped.token - example(robot()).token)[..., RELATIVE_POSITION, :].max() > 0.05
    for name in ("token", "level", "velocity", "displacement", "site_velocity", "clean_imu"):
        np.testing.assert_allclose(getattr(flipped, name), getattr(expected, name), atol=1e-3, err_msg=name)


def test_randomised_batches_are_finite_and_count_each_examples_history_from_zero():
    rng, take = np.random.default_rng(0), robot()
    batch = Batches(lambda: make_example(take, Variation.draw(rng, "g1", 0.3), rng, 0, 4), 2, rng).next()
    assert all(np.isfinite(column).all() and column.shape[:2] == (2, ROW_TOKENS) for column in vars(batch).values())
    assert not batch.history[:, 0].any()
    assert ((np.diff(batch.history) == 1) | (batch.history[:, 1:] == 0)).all()
