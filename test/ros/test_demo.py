import math

from node_bench import recording

from g1_inertial_encoder.ros import demo


def test_the_demo_shows_the_estimate_beside_the_truth_and_leaves_a_plot(tmp_path, capfd):
    recording()
    demo.main(tmp_path, seconds=3)
    shown = capfd.readouterr().out
    assert "estimate" in shown and "truth" in shown
    assert math.isfinite(float(shown.partition("Mean velocity error")[2].split()[0]))
    assert (tmp_path / "path.png").read_bytes().startswith(b"\x89PNG")
