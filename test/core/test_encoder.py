import pytest

from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.encoder.onnx_file import model_path
from g1_inertial_encoder.core.errors import ModelError


def test_the_shipped_model_is_under_5_mb():
    assert model_path("encoder").stat().st_size < 5e6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"format\x12\x011", b"format\x12\x012", "has format 2, but this release reads 1"),
        (b"token_span\x12\x050.125", b"token_span\x12\x050.250", "has token_span 0.250"),
        (b'"left_foot"', b'"left_hand"', "has sites"),
    ],
)
def test_a_model_made_for_other_tokens_is_refused(tmp_path, old, new, message):
    (tmp_path / "other.onnx").write_bytes(model_path("encoder").read_bytes().replace(old, new))
    with pytest.raises(ModelError, match=message):
        Encoder(tmp_path / "other.onnx")


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(model_path("encoder").read_bytes()[:1000])
    for name in ("cut.onnx", "absent.onnx"):
        with pytest.raises(ModelError, match=f"cannot load the model .*{name}"):
            Encoder(tmp_path / name)
