"""How the pose drifts over the test set, and what a saved calibration gains."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from accuracy_data import LINKS, RECORDINGS, Received, own_states, receive
from accuracy_peers import figures_of
from scipy.spatial.transform import Rotation
from scipy.stats import gmean

from g1_inertial_encoder import Estimator
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.evaluation.track import Track

PATHS = sorted(RECORDINGS.glob("*.npz"))
IS_UNEVEN = np.array([path.stem.endswith(("hills", "steps")) for path in PATHS])
LEAST_DISTANCE = 5.0  # m, of a recording whose drift counts as a share of it
SECOND_PART = 20.0  # s


def drift_table(model: str | None) -> str:
    wired = [receive(path, "wired") for path in PATHS]
    rows = [
        drift_row(LINKS["wired"], wired, "wired", model),
        drift_row("The same without the IMU's quaternion", list(map(without_quaternion, wired)), "wired", model),
        drift_row("Wi-Fi", [receive(path, "wifi") for path in PATHS], "wifi", model),
        drift_row("50 Hz", [receive(path, "50 Hz") for path in PATHS], "50 Hz", model),
        ["The IMU's quaternion alone", "", *heading_cells(list(map(quaternion_drift, wired)), wired), "", ""],
    ]
    header = ["Link", "End error, % of distance", "Heading, °/min", "Worst", "Height, level, m", "Hills and steps, m"]
    return markdown_table(header, rows)


def drift_row(name: str, recordings: list[Received], link: str, model: str | None) -> list[str]:
    figures = [figures_of(Track.of(own_states(each, link, model)), each) for each in recordings]
    drift = np.mean([each["drift"] for each in figures if each["distance"] > LEAST_DISTANCE])
    heights = np.abs([each["height_drift"] for each in figures])
    headings = heading_cells([each["heading_drift"] for each in figures], recordings)
    return [name, f"{drift:.1f}", *headings, f"{heights[~IS_UNEVEN].mean():.2f}", f"{heights[IS_UNEVEN].mean():.2f}"]


def heading_cells(degrees: list[float], recordings: list[Received]) -> list[str]:
    rates = np.abs(degrees) / [np.ptp(each.samples.time) / 60 for each in recordings]
    return [f"{rates.mean():.1f}", f"{rates.max():.1f}"]


def without_quaternion(recording: Received) -> Received:
    return replace(recording, samples=replace(recording.samples, orientation=0 * recording.samples.orientation))


def quaternion_drift(recording: Received) -> float:
    """Degrees of heading from the first true pose to the last."""
    truth, samples = recording.reference, recording.samples
    by_imu = Rotation.from_quat(samples.orientation[samples.time.searchsorted(truth.stamp[[0, -2]])])
    frames = by_imu * truth.attitude[[0, -2]].inv()
    return float(np.degrees((frames[1] * frames[0].inv()).as_rotvec()[2]))


def calibration_table(model: str | None) -> str:
    cold, saved = np.transpose([second_part_errors(receive(path, "wired"), model) for path in PATHS], (1, 2, 0))
    rows = [
        [name, *(f"{value:.3f}" for value in map(gmean, (cold[row], saved[row]))), *ratio_cells(saved[row] / cold[row])]
        for row, name in enumerate(("AVE, m/s", "ATE, m"))
    ]
    return markdown_table([f"Over {SECOND_PART:.0f} s", "Cold start", "Saved calibration", "Ratio", "Worst"], rows)


def ratio_cells(ratios: np.ndarray) -> list[str]:
    return [f"{gmean(ratios):.2f}", f"{ratios.max():.2f}"]


def second_part_errors(recording: Received, model: str | None) -> list[list[float]]:
    """AVE and ATE from a cold start, and from what the first part has taught."""
    samples, learner = recording.samples, Estimator(recording.body, model)
    cut = int(samples.time.searchsorted(samples.time[-1] - SECOND_PART))
    learner.update(samples[:cut])
    second = replace(recording, samples=samples[cut:])
    runs = [
        Estimator(second.body, model, calibration=saved).update(second.samples) for saved in (None, learner.learned)
    ]
    return [[figures["ave"], figures["ate"]] for figures in (figures_of(Track.of(run), second) for run in runs)]
