"""A small classifier on the encoder's features, beside one on plain statistics. Needs `pip install scikit-learn`.

python examples/classifier.py --train BAG... --test BAG...

The bags need a reference, from which each window is labelled by rule. Test on another controller than you train on.
"""

import argparse

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from g1_inertial_encoder import Embedder, InertialError, InputError
from g1_inertial_encoder.bags.recording import read_recording

SLOW, FAST = 0.1, 1.2  # m/s


def label(velocity):
    forward, left, _ = velocity.mean(axis=0)
    if np.hypot(forward, left) < SLOW:
        return "in place"
    return (
        "sideways"
        if abs(left) > abs(forward)
        else "backward"
        if forward < 0
        else "fast"
        if forward > FAST
        else "forward"
    )


def read(bags):
    """Each kind of vector for each window, and the labels."""
    features, language, statistics, labels = [], [], [], []
    for bag in bags:
        recording = read_recording(bag)
        samples, truth = recording.samples, recording.reference
        if truth is None:
            raise InputError(f"{bag} has no reference to label its windows from; give bags with one")
        signals = np.column_stack([samples.gyro, samples.accel, samples.joints])
        windows = Embedder(recording.body).update(samples)
        features += list(map(np.ravel, windows.features))
        language += list(windows.language)
        for start, end in zip(windows.start, windows.end):
            inside = signals[(samples.stamp >= start) & (samples.stamp <= end)]
            statistics.append(np.concatenate([inside.mean(axis=0), inside.std(axis=0)]))
            labels.append(label(truth.velocity[(truth.stamp >= start) & (truth.stamp <= end)]))
    return {"Trunk features": features, "Language vector": language, "Signal statistics": statistics}, labels


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--train", nargs="+", required=True, metavar="BAG")
    parser.add_argument("--test", nargs="+", required=True, metavar="BAG")
    arguments = parser.parse_args()
    try:
        (known, labels), (unseen, answers) = read(arguments.train), read(arguments.test)
    except InertialError as error:
        raise SystemExit(error) from None
    if len(set(labels)) < 2 or not answers:
        raise SystemExit("give longer bags, and at least two kinds of motion to train on")
    for name, vectors in known.items():
        classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000, class_weight="balanced"))
        guesses = classifier.fit(vectors, labels).predict(unseen[name])
        print(f"{name}: {balanced_accuracy_score(answers, guesses):.0%} right, with each class counting alike")
