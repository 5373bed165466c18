"""The report, in a real browser."""

import numpy as np
import pytest
from bag_files import reference_rows, truth_of, walk_rows, write_bag
from browser import drawn, evaluated, needs_browser
from gait import gait
from robot_messages import START

from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.evaluation import plots
from g1_inertial_encoder.evaluation.comparison import compare
from g1_inertial_encoder.evaluation.report import render_report
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.evaluation.summary import summarise

WALK = gait(18, start=2, stop=13, twist=0.15)


def rendered(run):
    comparison = compare(run)
    return render_report(run, comparison, summarise(run, comparison))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """With a gap in the data, and a hole in the reference at another time."""
    rows = walk_rows(WALK.samples()[np.r_[:1200, 1600:3600]]) + reference_rows(truth_of(WALK)[np.r_[:1000, 1100:1790]])
    run = Run(
        write_bag(tmp_path_factory.mktemp("report") / "a_long_name_of_a_bag_2027_01_02-15_04_05", rows),
        ReplaySettings(),
    )
    run.captions = [
        Caption(START + second, START + second + 4, "<b>walks</b></script>", 0.5, None) for second in (1, 2)
    ]
    return run


@pytest.fixture(scope="module")
def page(run):
    page = run.path.with_name("report.html")
    page.write_text(rendered(run), "utf-8")
    return page


@needs_browser
def test_the_first_screen_gives_the_verdict_and_the_troubles_and_a_table_gives_the_reasons(page):
    shown = drawn(page)
    first_screen = shown.partition("<h2>")[0]
    for words in ("It was ok only", "no data came", "mean error of the velocity", "1 gap(s)", "was lost for 2.0 s"):
        assert words in first_screen
    assert "<td>degraded</td><td>there was a gap in the data" in shown
    assert ">&lt;b&gt;walks&lt;/b&gt;&lt;/script&gt;</text>" in shown


@needs_browser
def test_lines_break_at_gaps_and_the_scale_follows_a_zoom(page):
    script = """
        const plot = page.document.getElementById("time"), height = () => plot.layout.yaxis2.range;
        const pieces = [...page.document.querySelectorAll("#path .scatterlayer .trace")].map(
            trace => trace.querySelectorAll(".js-line").length);
        const whole = [...height()];
        await page.Plotly.relayout(plot, {"xaxis.range": [15, 17]});
        await pause();
        const bars = plot._fullData.at(-1);
        const titles = [...plot.querySelectorAll(".infolayer text")].map(t => t.textContent);
        return {pieces, whole, zoomed: height(), titles, bar: [bars.base[0], bars.x[0], bars.x.length]};
    """
    seen = evaluated(page, script)
    assert seen["pieces"][:2] == [3, 2]  # of the reference, and of the estimate
    assert seen["whole"][1] > 0.5 and np.ptp(seen["zoomed"]) < 0.15
    assert {"heading error, °", "x error, m", "left foot"} <= set(seen["titles"])
    assert seen["bar"] == pytest.approx([1, 5, 1], abs=0.01)


@needs_browser
def test_on_a_phone_nothing_overflows_or_breaks_inside_a_word_and_a_swipe_scrolls(page):
    script = """
        const broken = [];
        for (const cell of page.document.querySelectorAll("th, td, p")) for (const text of cell.childNodes)
            for (const word of text.nodeType == 3 ? text.data.matchAll(/(?<![^ ])[A-Za-z]+(?![^ ])/g) : []) {
                const range = new page.Range();
                range.setStart(text, word.index);
                range.setEnd(text, word.index + word[0].length);
                if (range.getClientRects().length > 1) broken.push(word[0]);
            }
        const labels = [...page.document.querySelectorAll("#time .infolayer text, .modebar")].filter(
            label => label.textContent || label.closest("#time")).map(label => label.getBoundingClientRect());
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        const overlaps = labels.flatMap((a, i) => labels.slice(0, i).filter(b => meet(a, b))).length;
        const modes = ["path", "time"].map(id => page.document.getElementById(id).layout.dragmode);
        return {broken, overlaps, modes, width: page.document.documentElement.scrollWidth};
    """
    seen = evaluated(page, script, width=390)
    assert seen.pop("width") <= 390 and seen == {"broken": [], "overlaps": 0, "modes": [False, False]}


def test_thinned_plots_say_so(run, monkeypatch):
    assert "thinned" not in rendered(run).partition("<h2>Over time")[2][:400]
    monkeypatch.setattr(plots, "_MOST_POINTS", 500)
    assert "thinned to one state in 4" in rendered(run)
