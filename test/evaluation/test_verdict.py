import pytest

from g1_inertial_encoder.evaluation.verdict import verdict_of

UNSCORED = {
    "fault": "",
    "status": {"ok": 0.98, "initialising": 0.02, "lost": 0},
    "reasons": {},
    "motion": {"moving": 20},
}
UNSCORED["timing"] = {"duration": 20}
SCORED = {**UNSCORED, "ave": 0.02, "end_error": 0.1, "distance": 12, "coverage": 93, "reference": {"offset": 0.0}}
OFTEN_DEGRADED = {"status": {"ok": 0.7, "initialising": 0.02, "lost": 0}, "reasons": {"a foot slips": 0.28}}


@pytest.mark.parametrize(
    ("change", "grade", "said"),
    [
        ({}, "good", "agrees well"),
        ({"distance": 0.5}, "good", "agrees well"),
        ({"end_error": 1.0}, "fair", "less well"),
        ({"coverage": 28}, "fair", "less well"),
        ({"end_error": 2.1}, "bad", "disagree"),
        ({"end_error": 2.1, "reference": {"offset": -38.0}}, "bad", "-38 s to fit, so check that it is of this run"),
        ({"end_error": 2.1, "status": {"ok": 0.9, "initialising": 0.02, "lost": 0.08}}, "good", "agrees well"),
        (OFTEN_DEGRADED, "fair", "a foot slips"),
        ({**OFTEN_DEGRADED, "ave": 0.3}, "bad", "disagree"),
    ],
)
def test_the_grade_is_the_worst_that_any_figure_gives(change, grade, said):
    verdict = verdict_of({**SCORED, **change})
    assert verdict.grade == grade and said in verdict.text


@pytest.mark.parametrize("summary", [UNSCORED, SCORED])
def test_a_robot_that_hardly_moved_is_not_vouched_for(summary):
    assert verdict_of(summary).grade == "good"
    verdict = verdict_of({**summary, "motion": {"moving": 0}})
    assert verdict.grade == "fair" and "too little" in verdict.text
