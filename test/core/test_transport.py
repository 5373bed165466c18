import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from squats import BODY, ideal_imu, squats

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.transport import virtual_imus
from g1_inertial_encoder.core.strapdown import integrate


@pytest.mark.parametrize("site", SITES[1:])
def test_a_virtual_imu_reads_what_its_differentiated_world_path_says(site):
    samples, place = squats(1.5, 1000), BODY.profile.sites[site]
    stamps, rate, force = virtual_imus(BODY, samples)
    expected = ideal_imu(stamps, place.link, place.offset)
    # A site's axes are its link's, turned by a constant.
    index, row = SITES.index(site), samples[1:2]
    site_axes = Rotation.from_quat(row.orientation) * Rotation.from_matrix(BODY.site_poses(row.joints)[0, index, :, :3])
    to_site = site_axes.inv() * expected.attitude[0]
    np.testing.assert_allclose(rate[:, index], to_site.apply(expected.gyro), atol=1e-3)
    np.testing.assert_allclose(force[:, index], to_site.apply(expected.accel), atol=0.01)


def test_a_planted_foot_feels_gravity_alone_while_the_pelvis_moves():
    samples = squats(2)
    _, rate, force = virtual_imus(BODY, samples)
    foot = SITES.index("right_foot")
    assert np.ptp(samples.accel[:, 2]) > 1
    assert abs(rate[:, foot]).max() < 1e-3
    assert abs(force[:, foot] - [0, 0, 9.81]).max() < 0.01


def test_strapdown_follows_the_true_attitude_and_velocity():
    samples = squats(3)
    track, truth = integrate(samples), ideal_imu(samples.time, "imu_in_pelvis")
    start, velocity = truth.attitude[0], truth.attitude.apply(truth.velocity)
    np.testing.assert_allclose(start.as_matrix() @ track.rotation, truth.attitude.as_matrix(), atol=1e-4)
    gained = start.apply(track.integrals[:, :, 3]) - np.outer(samples.time, [0, 0, 9.81])
    np.testing.assert_allclose(gained, velocity - velocity[0], atol=1e-3)
