"""Both ways of installing give a package that finds its own model, bodies and launch files."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT, NAME = Path(__file__).parents[1], "g1_inertial_encoder"
REPLAY_WITHOUT_EXTRAS = f"""
import sys
from {NAME} import cli
from {NAME}.core.share import share_path
print(share_path())
assert cli.main(["replay", str(share_path("sample", "walk")), "--out", "result"]) == 0
assert not set(sys.modules) & {{"rclpy", "torch", "onnx", "matplotlib", "tokenizers", "huggingface_hub"}}
"""


@pytest.fixture
def source(tmp_path):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "log", "results", "runs")
    return shutil.copytree(ROOT, tmp_path / "src" / NAME, ignore=ignored)


def run(*command, **options):
    ended = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def assert_works(prefix, folder):
    site = next(prefix.glob(f"**/*-packages/{NAME}")).parent
    path = os.pathsep.join([str(site), *filter(None, [os.environ.get("PYTHONPATH")])])
    shown = run("-c", REPLAY_WITHOUT_EXTRAS, cwd=folder, env={**os.environ, "PYTHONPATH": path})
    share = Path(shown.splitlines()[0])
    assert prefix in share.parents and (share / "launch" / "odometry.launch.py").is_file()
    assert (share.parent / "ament_index" / "resource_index" / "packages" / NAME).is_file()
    assert len((folder / "result" / "trajectory.tum").read_text().splitlines()) > 2000


def test_a_wheel_replays_without_ros_or_torch(source, tmp_path):
    pip = "-m", "pip", "--quiet"
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, source)
    wheel = next(tmp_path.glob("*.whl"))
    run(*pip, "install", "--no-deps", "--ignore-installed", "--prefix", tmp_path / "prefix", wheel)
    assert_works(tmp_path / "prefix", tmp_path)
    assert list((tmp_path / "prefix").glob("**/bin/g1-inertial"))


@pytest.mark.skipif(not find_spec("colcon_ros"), reason="colcon is not installed")
def test_a_colcon_build_puts_the_node_where_ros2_run_looks(source, tmp_path):
    run("-m", "colcon", "build", cwd=tmp_path)
    assert_works(tmp_path / "install" / NAME, tmp_path)
    assert os.access(tmp_path / "install" / NAME / "lib" / NAME / "odometry_node", os.X_OK)
    assert "pin>=" not in next((tmp_path / "install").rglob("requires.txt")).read_text()
