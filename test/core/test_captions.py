import numpy as np
import pytest

from g1_inertial_encoder.core.encoder.captions import EMBEDDING_SIZE, Vocabulary, read_vocabulary
from g1_inertial_encoder.core.errors import ModelError

ROWS = np.random.default_rng(0).normal(size=(3, EMBEDDING_SIZE))
VOCABULARY = Vocabulary(("walking", 'a "quoted" one', "歩く"), ROWS / np.linalg.norm(ROWS, axis=1, keepdims=True))


def test_the_nearest_phrase_is_chosen_and_scored_by_cosine():
    caption = VOCABULARY.caption(1, 5, 7 * ROWS[2])
    assert (caption.start, caption.end, caption.text) == (1, 5, "歩く") and caption.score == pytest.approx(1)


def test_a_vocabulary_survives_its_file(tmp_path):
    (tmp_path / "a.json").write_text(VOCABULARY.to_json())
    read = read_vocabulary(tmp_path / "a.json")
    assert read.phrases == VOCABULARY.phrases
    np.testing.assert_allclose(read.embeddings, VOCABULARY.embeddings, atol=1e-4)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("walking\nrunning\n", "g1-inertial phrases"),
        ("[]", "not a file of embedded phrases"),
        (VOCABULARY.to_json().replace('"walking", ', ""), "not a file of embedded phrases"),
        (VOCABULARY.to_json().replace('"format": 1', '"format": 2'), "format 2"),
        (Vocabulary(("a",), np.full((1, EMBEDDING_SIZE), np.nan)).to_json(), "damaged"),
    ],
    ids=range(5),
)
def test_a_wrong_file_is_refused_with_the_remedy(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(ModelError, match=cause):
        read_vocabulary(tmp_path / "a.json")
