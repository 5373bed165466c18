import numpy as np
import pytest

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.retrieval import score_descriptions, score_retrieval
from g1_inertial_encoder.training.text import embed, make_vocabulary, read_phrases


def test_a_phrase_has_the_same_unit_vector_in_any_company():
    together = embed(["walks", "a much longer phrase, which pads the other one", "walks"])
    np.testing.assert_allclose(together[[0, 2]], np.repeat(embed(["walks"]), 2, 0), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


def test_other_words_find_the_vocabularys_phrase():
    vocabulary = make_vocabulary()
    found = [vocabulary.caption(0, 4, row).text for row in embed(["walks backwards", "the robot falls over", "jogs"])]
    assert found == ["walking backward", "falling", "running"]


def test_phrases_are_read_as_people_type_them(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbf# mine\r\n  waving  hello \r\n\r\nbowing\r\nbowing")
    assert read_phrases(tmp_path / "a.txt") == ("waving hello", "bowing")


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"# none\n", "no phrases"),
        ("walk".encode("utf-16"), "UTF-8"),
        ("walk".encode("utf-16-le"), "UTF-8"),
        (b"walk " * 99, "too long"),
    ],
)
def test_unusable_phrases_are_refused(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        make_vocabulary(tmp_path / "a.txt")


def test_retrieval_agrees_with_a_case_worked_out_on_paper():
    texts = np.eye(20)
    windows = np.vstack([texts + 0.01, 0.8 * texts[0] + 0.6 * texts[1] - 0.01])
    windows[0, 2] = 0.9  # now behind the last window for text 0, though still nearest to that text
    scores = score_retrieval(windows, texts, np.append(np.arange(20), 1))
    assert scores.recall_at_1 == pytest.approx(20 / 21)
    assert scores.mean_average_precision == pytest.approx((19 + 1 / 2) / 20)
    asked = score_retrieval(windows, texts, np.append(np.arange(20), 1), asked=np.isin(np.arange(21), [0, 20]))
    assert (asked.recall_at_1, asked.mean_average_precision) == pytest.approx((1 / 2, (1 / 2 + 1) / 2))


def test_perfect_embeddings_score_one_and_collapse_scores_chance():
    descriptions = [*read_phrases() * 5, "Standing  Still", ""]
    perfect, collapse = score_descriptions(embed(descriptions), descriptions)
    assert (perfect.recall_at_1, perfect.mean_average_precision) == (1, 1)
    assert collapse.recall_at_1 < 0.08 and collapse.mean_average_precision < 0.15
