import numpy as np
import walker

from g1_inertial_encoder.core.body.kinematics import load_body
from g1_inertial_encoder.training.corpus import Corpus
from g1_inertial_encoder.training.motion.off_feet import HANGING, hung, laid_down
from g1_inertial_encoder.training.motion.retargeting import retarget
from g1_inertial_encoder.training.takes import RobotTake
from g1_inertial_encoder.training.text import read_phrases


def test_a_hung_walk_keeps_its_legs_goes_nowhere_and_is_labelled_hanging(tmp_path):
    rng, (walk,) = np.random.default_rng(0), retarget(walker.person(tmp_path, walker.walk()))
    motion = hung(walk, rng)
    np.testing.assert_array_equal(motion.joints, walk.joints)
    assert np.ptp(motion.position, axis=0).max() < 0.2 < 2 < np.ptp(walk.position, axis=0).max()
    take = RobotTake(motion, load_body())
    take.caption = HANGING
    assert read_phrases()[int(Corpus([take], rng).draw().phrase[-1])] == "hanging"


def test_a_robot_that_is_laid_down_rests_with_its_trunk_nearly_level(tmp_path):
    rng, (walk,) = np.random.default_rng(0), retarget(walker.person(tmp_path, walker.walk()))
    motions = [RobotTake(laid_down(walk, rng), load_body()).imu(np.linspace(0, 4, 9)) for _ in range(10)]
    assert max(abs(motion.velocity).max() for motion in motions) < 1e-9
    assert np.median([abs(motion.attitude[0, 2, 2]) for motion in motions]) < 0.3
