import re

import numpy as np
import pytest
import walker
from browser import evaluated, needs_browser

from g1_inertial_encoder.cli import main
from g1_inertial_encoder.training.study.representation import Windows, agreement, outlines, share_inside

# Zooms, chooses a category, switches the view, taps a dot, and then hides its body.
USER = """
const map = page.document.getElementById("map"), picture = () => page.document.getElementById("figure").toDataURL();
const count = () => map.querySelectorAll(".scatterlayer .point").length, pictures = [picture()];
const choose = async (name, value) => {
  const list = page.document.getElementById(name);
  list.value = value;
  list.dispatchEvent(new page.Event("change"));
  await pause();
};
await page.Plotly.relayout(map, {"xaxis.range": [1e4, 2e4]});
await choose("category", "walking forward");
await choose("view", "Language head");
const dots = count(), box = map.querySelector(".scatterlayer .point").getBoundingClientRect();
const at = {clientX: box.x + box.width / 2, clientY: box.y + box.height / 2, bubbles: true};
map.querySelector(".nsewdrag").dispatchEvent(new page.MouseEvent("mousemove", at));
for (const _ of [1, 2]) pictures.push((await pause(), picture()));
const pointed = page.document.getElementById("title").textContent;
const trace = map._fullData.find(each => each.visible && each.customdata?.length);
const before = map.layout.annotations[0].x, far = trace.x.findIndex(x => x !== before);
map.emit("plotly_click", {points: [{customdata: trace.customdata[far]}]});
await pause();
const rings = map.layout.annotations.map(ring => Math.abs(ring.x - trace.x[far]) < 1e-3);
await choose("body", "G1");
return {
  dots, pointed, rings, hidden: count(), pictures: new Set(pictures).size, view: trace.meta.view,
  category: page.document.getElementById("category").value, width: page.document.documentElement.scrollWidth,
  text: page.document.querySelector("aside").textContent, mapWidth: map.offsetWidth,
};
"""


def test_outlines_enclose_60_percent_even_of_two_clusters():
    points = np.random.default_rng(0).normal(size=(400, 2)) + [[0, 0], [30, 5]] * 200
    lines = outlines(points)
    assert len(lines) == 2
    assert share_inside(points, lines) == pytest.approx(0.6, abs=0.03)


def test_outlines_do_not_miss_tight_clusters_that_lie_far_apart():
    points = np.random.default_rng(0).normal(size=(12, 2)) + [[0, 0], [900, 50], [300, 700]] * 4
    assert share_inside(points, outlines(points)) >= 0.6


def test_a_retargeted_twin_does_not_count_as_a_neighbour():
    category, is_human, subject = np.indices((2, 2, 6)).reshape(3, -1)
    windows = Windows(category, category, category, is_human == 1, subject, category, category)
    assert agreement(category[:, None] + 0.01 * subject[:, None], windows)[:2] == (1, 0.5)
    assert agreement((subject + 0.01 * category)[:, None], windows)[0] <= 0.6
    assert agreement((category + 10 * is_human)[:, None], windows)[2] == 0


@needs_browser
def test_the_map_works_on_a_phone_and_plays_and_marks_the_chosen_dot(tmp_path, capsys):
    (tmp_path / "people").mkdir()
    (tmp_path / "people" / "a.bvh").write_text(walker.bvh_text(*walker.walk(seconds=50, fps=30), fps=30))
    (tmp_path / "people" / "index.csv").write_text("file,description\na.bvh,<b>walk</b></script>\n")
    assert main(["study", "map", str(tmp_path / "people"), "--out", str(tmp_path)]) == 0
    assert "12 windows of all the data" in capsys.readouterr().out
    seen = evaluated(tmp_path / "map.html", USER, width=390)
    assert re.search("(?s)<b>walk</b></script>.*retargeted.*Left out.*running", seen.pop("text"))
    assert seen.pop("width") <= 390
    assert seen.pop("mapWidth") > 350
    assert seen == {
        "dots": 12,
        "pointed": "Person: walking forward",
        "rings": [True],
        "hidden": 0,
        "pictures": 3,
        "view": "Language head",
        "category": "walking forward",
    }


def test_too_little_motion_for_a_map_is_refused(tmp_path, capsys):
    (tmp_path / "a.bvh").write_text(walker.bvh_text(*walker.walk()))
    assert main(["study", "map", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    assert "give more motion" in capsys.readouterr().err
