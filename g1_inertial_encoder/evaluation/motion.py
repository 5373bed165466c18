"""How long a run stood, walked and turned. What it did not do, it cannot vouch for."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.run import Run

_STILL_SPEED, _STILL_RATE, _WALKING_SPEED, _TURNING_RATE = 0.03, 0.05, 0.15, 0.2  # m/s and rad/s, over a second


def seconds_of_motion(run: Run) -> dict[str, int]:
    """Second by second, so that the gait's sway counts for neither walking nor turning."""
    track, elapsed = run.track, run.timeline.elapsed
    rows = elapsed.searchsorted(np.arange(0, elapsed[-1]))
    if len(rows) < 2:
        return dict.fromkeys(("standing", "moving", "walking", "turning"), 0)
    attitude = Rotation.from_quat(track.orientation[rows])
    speed = np.linalg.norm(np.diff(track.position[rows, :2], axis=0), axis=1)
    rate = abs((attitude[1:] * attitude[:-1].inv()).as_rotvec()[:, 2])
    is_known = (track.status[rows[1:]] == Status.OK) & (np.diff(rows) > 0)
    is_planted = np.minimum.reduceat(track.contact.min(axis=1), rows)[:-1] > 0.5
    is_still = (speed < _STILL_SPEED) & (rate < _STILL_RATE) & is_planted
    motions = {
        "standing": is_still,
        "moving": ~is_still,
        "walking": speed > _WALKING_SPEED,
        "turning": rate > _TURNING_RATE,
    }
    return {motion: int(np.count_nonzero(holds & is_known)) for motion, holds in motions.items()}
