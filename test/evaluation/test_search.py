import csv

import pytest

from g1_inertial_encoder.cli import main
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.evaluation.search import Match, best_apart, search
from g1_inertial_encoder.evaluation.settings import ReplaySettings

BAG = share_path("sample", "walk")


def test_the_best_windows_do_not_overlap():
    scores = [0.1, 0.8, 0.9, 0.7, 0.2, 0.3, 0.4, 0.1]
    matches = [Match(start, start + 4.001, start, score, "") for start, score in enumerate(scores)]
    assert [match.start for match in best_apart(matches, 5)] == [2, 6]
    assert [match.start for match in best_apart(matches, 1)] == [2]


def test_searching_for_a_windows_own_caption_scores_as_replay_does(tmp_path, capsys):
    (tmp_path / "my.txt").write_text("takes a stroll\nswims\n")
    phrases = str(tmp_path / "my.json")
    assert main(["phrases", str(tmp_path / "my.txt"), "--out", phrases]) == 0
    assert main(["replay", str(BAG), "--out", str(tmp_path), "--phrases", phrases]) == 0
    with (tmp_path / "captions.csv").open() as file:
        best = max(csv.DictReader(file), key=lambda row: float(row["score"]))
    assert best["text"] in ("takes a stroll", "swims")
    assert search(BAG, best["text"], settings=ReplaySettings(phrases=phrases))[0].score == pytest.approx(
        float(best["score"]), abs=0.002
    )

    capsys.readouterr()
    assert main(["search", str(BAG), "walks", "backwards", "--top", "2", "--phrases", phrases]) == 0
    header, first, second = capsys.readouterr().out.splitlines()
    assert "score" in header and float(first.split()[2]) >= float(second.split()[2])


@pytest.mark.parametrize(
    "words, cause",
    [
        (["search", "absent", "walks"], "no bag"),
        (["search", str(BAG), " "], "empty"),
        (["search", str(BAG), "walks", "--top", "0"], "--top"),
        (["phrases", "absent.txt", "--out", "a.json"], "absent.txt"),
        (["phrases", "a.txt", "--out", "a.txt"], ".json"),
    ],
)
def test_an_expected_failure_names_its_cause(capsys, words, cause):
    assert main(words) == 1 and cause in capsys.readouterr().err
