import numpy as np
import pytest
import torch

from g1_inertial_encoder.core.encoder.model import SLOW_ERROR_SECONDS, TOKEN_INPUTS, Encoder
from g1_inertial_encoder.core.encoder.onnx_file import model_path
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.training import export, filtering
from g1_inertial_encoder.training.examples import Example, make_example
from g1_inertial_encoder.training.network.encoder import Architecture, Network
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.sources import read_takes


@pytest.fixture(scope="module")
def walk():
    (take,) = read_takes([share_path("sample", "walk")])
    return make_example(take, Variation(), np.random.default_rng(0), 3, 7)


def run(network, example):
    with torch.no_grad():
        return network.eval()(*[torch.tensor(getattr(example, name))[None] for name in TOKEN_INPUTS])


@pytest.mark.parametrize("trained", [True, False])
def test_stepping_the_onnx_file_equals_the_torch_model_over_a_whole_sequence(walk, trained, tmp_path):
    torch.manual_seed(0)
    network, path = export.load(model_path("encoder"))[0], model_path("encoder")
    if not trained:
        network, path = Network(Architecture(width=32)), tmp_path / "new.onnx"
        export.export(network, path, None, {})
    whole, encoder = run(network, walk), Encoder(path)
    expected = {**whole.stages[-1]._asdict(), "velocity": whole.velocities[-1][:, :, -1], "embedding": whole.embedding}
    assert len(walk) > 50  # longer than every cache
    readings = []
    for rows in np.split(np.arange(len(walk)), [1, 2, 10, 11, 14, 49, 50]):  # one token at a time, and several
        tokens = [Token(walk.token[row], walk.level[row], None) for row in rows]
        readings += encoder.read(tokens, walk.present[0], True, walk.known[rows, 1])
    for name, values in expected.items():
        np.testing.assert_allclose([getattr(each, name) for each in readings], values[0], atol=1e-3, err_msg=name)


def test_a_model_file_gives_back_the_weights_that_went_in(tmp_path):
    network = Network(Architecture(width=16, stages=1, summary_width=8))
    export.export(network, tmp_path / "new.onnx", None, {})
    torch.testing.assert_close(export.load(tmp_path / "new.onnx")[0].state_dict(), network.state_dict())


def test_examples_that_share_a_row_do_not_see_each_other(walk):
    network, second = export.load(model_path("encoder"))[0], walk.part(30, 20)
    alone, together = run(network, second), run(network, Example.join([walk[:20], second]))
    torch.testing.assert_close(together.velocities[-1][:, 20:], alone.velocities[-1], atol=1e-3, rtol=0)
    torch.testing.assert_close(together.embedding[:, 20:], alone.embedding, atol=1e-3, rtol=0)


def test_absent_sites_have_no_say(walk):
    network, worn = export.load(model_path("encoder"))[0], Example.join([walk[:10], walk[10:20]])
    worn.present[:, 1:4] = 0
    before = run(network, worn)
    worn.token[..., 1:4] += 1
    torch.testing.assert_close(run(network, worn).velocities[-1], before.velocities[-1])


def test_the_closed_form_filter_equals_a_kalman_filter_stepped_by_hand(monkeypatch):
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)  # an IMU that happens not to stray
    error, noise, slow = np.random.default_rng(0).uniform(0.01, 0.1, (3, 1, 20, 4))
    left, sigma = filtering.filtered(*map(torch.tensor, (error, noise, slow)), torch.arange(20.0)[None])

    kept = np.exp(-0.125 / SLOW_ERROR_SECONDS[0])
    move = np.array([[1, 0.125, 0], [0, 1, 0], [0, 0, kept]])
    state, covariance = np.zeros(3), np.diag([filtering.START[0], filtering.SLOPE[0], 1]) ** 2
    for step in range(20):
        row = np.array([1, 0, slow[0, step, 0]])
        gain = covariance @ row / (row @ covariance @ row + noise[0, step, 0] ** 2)
        state, covariance = (
            state + gain * (error[0, step, 0] - row @ state),
            covariance - np.outer(gain, row @ covariance),
        )
        np.testing.assert_allclose(
            [left[0, step, 0], sigma[0, step, 0]], [state[0], covariance[0, 0] ** 0.5], rtol=1e-4
        )
        state = move @ state
        covariance = move @ covariance @ move.T + np.diag([filtering.WALK[0] ** 2 * 0.125, 0, 1 - kept**2])
