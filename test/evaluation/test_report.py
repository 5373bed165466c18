import pytest
from browser import drawn, needs_browser
from robot_messages import STANDARD_BAG, START

from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.evaluation.comparison import compare
from g1_inertial_encoder.evaluation.replay import summarise
from g1_inertial_encoder.evaluation.report import render_report
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.settings import ReplaySettings


@needs_browser
@pytest.mark.parametrize("reference, lines", [(None, 2), ("none", 1)])
def test_a_browser_draws_the_plots_and_shows_captions_as_text(tmp_path, reference, lines):
    run = Run(STANDARD_BAG, ReplaySettings(reference=reference), lambda *_: None)
    run.captions = [Caption(START, START + 2, "<b>walks</b></script>", 0.5, None)]
    comparison, page = compare(run), tmp_path / "report.html"
    page.write_text(render_report(run, comparison, summarise(run, comparison)), "utf-8")

    path, over_time = drawn(page).split("<h2>Over time")
    assert path.count('class="js-line"') == 2 * lines  # once more in the legend
    assert over_time.count('class="js-line"') >= 4 * lines + 3
    assert ">&lt;b&gt;walks&lt;/b&gt;&lt;/script&gt;</text>" in over_time
