import numpy as np
import pytest
import walker
from browser import drawn, needs_browser

from g1_inertial_encoder.cli import main
from g1_inertial_encoder.training.study.representation import Windows, agreement, outlines

# Switches the view, points at a dot, and writes into the title what a user would then see.
USER = """<script>
const map = document.getElementById("map"), picture = () => document.getElementById("figure").toDataURL();
const blank = picture();
setTimeout(() => document.querySelectorAll(".updatemenu-button")[1].dispatchEvent(new MouseEvent("click")), 100);
setTimeout(() => {
  const dot = document.querySelector(".scatterlayer .point").getBoundingClientRect();
  const at = {clientX: dot.x + dot.width / 2, clientY: dot.y + dot.height / 2, bubbles: true};
  document.querySelector(".nsewdrag").dispatchEvent(new MouseEvent("mousemove", at));
}, 600);
let first;
setTimeout(() => first = picture(), 900);
setTimeout(() => {
  const views = new Set(map.data.filter(trace => trace.visible).map(trace => trace.meta));
  document.title = `${[...views]}: ${new Set([blank, first, picture()]).size} pictures`;
}, 1400);
</script>"""


def is_inside(points, line):
    angles = np.unwrap(np.arctan2(*(line - points[:, None]).T), axis=0)
    return abs(angles[-1] - angles[0]) > np.pi


def test_outlines_enclose_60_percent_even_of_two_clusters():
    points = np.random.default_rng(0).normal(size=(400, 2)) + [[0, 0], [30, 5]] * 200
    lines = outlines(points)
    assert len(lines) == 2
    assert np.mean(sum(is_inside(points, line) for line in lines)) == pytest.approx(0.6, abs=0.03)


def test_a_retargeted_twin_does_not_count_as_a_neighbour():
    category, is_human, subject = np.indices((2, 2, 6)).reshape(3, -1)
    windows = Windows(category, category, category, is_human == 1, subject, category, category)
    assert agreement(category[:, None] + 0.01 * subject[:, None], windows)[:2] == (1, 0.5)
    assert agreement((subject + 0.01 * category)[:, None], windows)[0] <= 0.6
    assert agreement((category + 10 * is_human)[:, None], windows)[2] == 0


@needs_browser
def test_the_map_switches_views_and_plays_the_dot_that_is_pointed_at(tmp_path, capsys):
    (tmp_path / "people").mkdir()
    (tmp_path / "people" / "a.bvh").write_text(walker.bvh_text(*walker.walk(seconds=50, fps=30), fps=30))
    (tmp_path / "people" / "index.csv").write_text("file,description\na.bvh,<b>walk</b></script>\n")
    assert main(["study", "map", str(tmp_path / "people"), "--out", str(tmp_path)]) == 0
    assert "12 windows of all the data" in capsys.readouterr().out
    page = tmp_path / "map.html"
    page.write_text(page.read_text("utf-8") + USER, "utf-8")
    html = drawn(page)
    assert html.count('<path class="point') == 12
    assert "<title>Language head: 3 pictures</title>" in html
    assert "Person: walking forward" in html and "&lt;b&gt;walk&lt;/b&gt;&lt;/script&gt;" in html


def test_too_little_motion_for_a_map_is_refused(tmp_path, capsys):
    (tmp_path / "a.bvh").write_text(walker.bvh_text(*walker.walk()))
    assert main(["study", "map", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    assert "give more motion" in capsys.readouterr().err
