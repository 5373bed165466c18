"""BVH files of a made-up person whose true foot paths are known."""

import numpy as np

from g1_inertial_encoder.training.motion.human import read_human

BONE, HIP_HEIGHT, ANKLE_HEIGHT = 0.42, 0.86, 0.07
MIXAMO = ["Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"]
Y_UP, Z_UP = "zxy", "xyz"  # the file's axes that point forward, left and up


def walk(speed=1.0, slide=0.06, seconds=5.0, fps=60, stride=1.0, stance=0.6, slope=0.0):
    """Pelvis (n, 3) and ankles (n, 2, 3). A standing foot slides forward at `slide`."""
    time = np.arange(0, seconds, 1 / fps)
    strides, phase = np.divmod(time[:, None] / stride + [0, 0.5], 1)
    swing = np.clip((phase - stance) / (1 - stance), 0, 1)
    progress = strides + swing - np.sin(2 * np.pi * swing) / (2 * np.pi) - [0, 0.5] + stance / 2
    x = (speed - slide) * stride * progress + slide * time[:, None]
    z = ANKLE_HEIGHT + 0.08 * np.sin(np.pi * swing) ** 2 + slope * (x - slide * time[:, None])
    height = HIP_HEIGHT - 0.03 - 0.3 * abs(slope) + slope * (speed - slide) * time
    return np.column_stack([speed * time, 0 * time, height]), np.stack([x, 0 * x, z], -1)


def setting_off(seconds, speed=1.0):
    """Two seconds of standing, and then a walk, at 60 frames a second."""
    clock = 0.05 + np.clip(np.arange(0, seconds, 1 / 60) - 2, 0, 1).cumsum() / 60
    return [path[np.round(clock * 3000).astype(int)] for path in walk(speed, 0, seconds, 3000, stride=1.1)]


def jump(flight=0.5, fps=60):
    """A second of standing, a push, a true ballistic flight from 1.3 s, a landing and a second of standing."""
    time = np.arange(0, 2.6 + flight, 1 / fps)
    since, launch = np.minimum(time - 1.3, 1.3 + flight - time), 9.81 * flight / 2
    air = np.maximum(launch * since - 9.81 / 2 * since**2, 0) * (since > 0)
    crouch = launch * since * np.clip(1 + since / 0.3, 0, 1) ** 2 * (since < 0)
    ankles = np.zeros((len(time), 2, 3))
    ankles[..., 2] = (ANKLE_HEIGHT + air * np.clip(since / 0.06, 0, 1))[:, None]
    return np.outer(HIP_HEIGHT - 0.03 + air + crouch, [0, 0, 1]), ankles


def bvh_text(pelvis, ankles, fps=60, axes=Y_UP, unit=0.01, names=MIXAMO, prefix="", splay=0.0):
    """Flat feet and hanging arms. With `splay`, the zero pose's legs point outward and the angles undo that."""
    order = [axes.index(axis) for axis in "xyz"]
    pitch_roll = f"CHANNELS 2 {axes[1].upper()}rotation {axes[0].upper()}rotation"

    def offset(*forward_left_up):
        return "OFFSET " + " ".join(str(forward_left_up[axis] / unit) for axis in order)

    def chain(joints):
        opened = "".join(f"JOINT {prefix}{name}\n{{\n{where}\n{channels}\n" for name, where, channels in joints)
        return opened + f"End Site\n{{\n{offset(0.1, 0, 0)}\n}}\n" + "}\n" * len(joints)

    text = f"HIERARCHY\nROOT {prefix}Hips\n{{\n{offset(0, 0, 0)}\nCHANNELS 3 Xposition Yposition Zposition\n"
    text += chain([("Head", offset(0, 0, 0.6), "CHANNELS 0")])
    columns, zero = list(pelvis.T[order] / unit), np.zeros(len(pelvis))
    for side, (word, sign) in enumerate([("Left", 1), ("Right", -1)]):
        arm = [offset(0, sign * 0.18, 0.45), offset(0, sign * 0.3, 0), offset(0, sign * 0.25, 0)]
        text += chain([(word + name, where, pitch_roll) for name, where in zip(names[:3], arm)])
        columns += [zero, zero - sign * 80, zero, zero, zero, zero]

        bone = offset(0, sign * BONE * np.sin(splay), -BONE * np.cos(splay))
        undone = f"CHANNELS 3 {axes[0].upper()}rotation {pitch_roll[11:]}"
        leg = zip(names[3:], [offset(0, sign * 0.09, 0), bone, bone])
        text += chain([(word + name, where, undone) for name, where in leg])
        x, _, z = (ankles[:, side] - pelvis).T
        lean, bend = np.arctan2(-x, -z), np.arccos(np.minimum(np.hypot(x, z) / (2 * BONE), 1))
        for joint, pitch in enumerate([lean - bend, 2 * bend, -lean - bend]):
            columns += list(np.degrees([zero + sign * splay * (joint > 0), pitch, zero - sign * splay]))
    rows = "\n".join(" ".join(f"{value:.5f}" for value in row) for row in np.transpose(columns))
    return f"{text}}}\nMOTION\nFrames: {len(pelvis)}\nFrame Time: {1 / fps:.8f}\n{rows}\n"


def person(folder, paths, **skeleton):
    file = folder / "take.bvh"
    file.write_text(bvh_text(*paths, **skeleton))
    return read_human(file)
