from pathlib import Path

import numpy as np
import pytest
from robot_messages import STANDARD_BAG

from g1_inertial_encoder import Embedder, Embeddings, Estimator, InertialError
from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.cli import main

WALK = read_recording(STANDARD_BAG)


def test_the_command_and_the_class_give_the_captions_windows_and_vectors(tmp_path):
    words = ["embed", str(STANDARD_BAG), "--out", str(tmp_path / "walk.npz")]
    assert main(words) == 0 and main(words) == 1
    written, embedder, captions = np.load(tmp_path / "walk.npz"), Embedder(WALK.body), []
    blocks = [embedder.update(WALK.samples[start : start + 50]) for start in range(0, len(WALK.samples), 50)]
    windows = Embeddings.join([block for block in blocks if block])
    for name, values in vars(windows).items():
        np.testing.assert_allclose(written[name], values, atol=1e-3, rtol=0)

    Estimator(WALK.body, on_caption=captions.append).update(WALK.samples)
    assert windows.features.shape == (len(captions), 12, 64) and windows.features.std(axis=0).min() > 0
    np.testing.assert_allclose(windows.language, [caption.embedding for caption in captions], atol=1e-4)
    assert windows.end.tolist() == [caption.end for caption in captions]


def test_a_model_file_without_features_says_so():
    with pytest.raises(InertialError, match="trunk's features"):
        Embedder(WALK.body, Path(__file__).parents[1] / "data" / "format1" / "encoder.onnx").update(WALK.samples)
