"""`make demo`: the node on the bundled walk, over DDS on this machine, beside the truth."""

from __future__ import annotations

import sys
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from nav_msgs.msg import Odometry
from std_msgs.msg import String

from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.evaluation.metrics import in_frame_of
from g1_inertial_encoder.ros.localhost import is_local, restart_locally
from g1_inertial_encoder.ros.rig import Rig, read_messages

HEADING = """
         velocity forward, left (m/s)          position x, y (m)
time (s)      estimate        truth        estimate        truth   motion"""


def main(folder: Path, seconds: float = np.inf) -> None:
    walk = share_path("sample", "walk")
    messages, reference = read_messages(walk), read_recording(walk).reference
    assert reference
    start = messages[0][1]
    with Rig() as rig:
        print("Playing a simulated G1's walk to the node, over DDS on this machine only.", flush=True)
        rig.start_node()
        odom, captions = rig.listen(Odometry, "odom"), rig.listen(String, "motion")
        rig.connect(messages)
        ahead, shown = None, False
        for second, block in groupby(messages, lambda message: int(message[1] - start)):
            if second >= seconds:
                break
            ahead = rig.play(block, ahead)
            if odom:
                estimate, truth = _beside_truth([odom[0], odom[-1]], ahead, reference)
                pairs = estimate.velocity, truth.velocity, estimate.position, truth.position
                figures = "  ".join(f"{values[-1, 0]:6.2f} {values[-1, 1]:5.2f} " for values in pairs)
                if not shown:
                    shown = True
                    print(HEADING)
                print(f"{second + 1:8}  {figures}  {captions[-1].data if captions else ''}", flush=True)
    if not odom or ahead is None:
        sys.exit("The node gave no odometry; its output above says why.")

    estimate, truth = _beside_truth(odom, ahead, reference)
    velocity_error = np.linalg.norm(estimate.velocity - truth.velocity, axis=1).mean()
    end_error = np.linalg.norm(estimate.position[-1] - truth.position[-1])
    print(
        f"\n{len(odom)} odom messages. Mean velocity error {velocity_error:.3f} m/s; {end_error:.2f} m off at the end."
    )
    folder.mkdir(parents=True, exist_ok=True)
    _plot(estimate, truth, folder / "path.png")
    print(f"The path is in {folder / 'path.png'}")


def _beside_truth(odom: list[Odometry], ahead: float, reference: Reference) -> tuple[Reference, Reference]:
    """The estimate on the bag's clock, and the truth moved to start at the same place, with the same heading."""
    stamps = np.array([each.header.stamp.sec + each.header.stamp.nanosec / 1e9 - ahead for each in odom])
    rows = [(each.pose.pose.position, each.pose.pose.orientation, each.twist.twist.linear) for each in odom]
    table = np.array([[p.x, p.y, p.z, q.x, q.y, q.z, q.w, v.x, v.y, v.z] for p, q, v in rows])
    estimate = Reference(stamps, table[:, :3], table[:, 3:7], table[:, 7:])
    return estimate, in_frame_of(reference.at(stamps), estimate)


def _plot(estimate: Reference, truth: Reference, path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    above, forward = figure.subplots(1, 2)
    for label, track, colour in (("truth", truth, "0.6"), ("estimate", estimate, "tab:blue")):
        above.plot(*track.position[:, :2].T, color=colour, label=label)
        forward.plot(track.stamp - truth.stamp[0], track.velocity[:, 0], color=colour, linewidth=1)
    above.set(title="Path of a simulated G1", xlabel="x (m)", ylabel="y (m)")
    above.axis("equal")
    above.legend()
    forward.set(title="Forward velocity of the pelvis", xlabel="time (s)", ylabel="m/s")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    if not is_local():
        restart_locally("g1_inertial_encoder.ros.demo", *sys.argv[1:])
    main(Path(sys.argv[1]))
